"""A title as chat sees it."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Title:
    id: str
    title: str
    genres: tuple[str, ...] = ()
    synopsis: str = ""
    author: str | None = None
    url: str | None = None
    image: str | None = None
