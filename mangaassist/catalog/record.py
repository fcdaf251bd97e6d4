"""One title with everything that a catalog file says about it."""

from collections.abc import Sequence
from dataclasses import dataclass

from mangaassist.catalog.title import Title


@dataclass(slots=True)
class Record:
    id: str
    title: str
    genres: list[str]
    synopsis: str = ""
    alternative_titles: Sequence[str] = ()
    author: str | None = None
    url: str | None = None
    image: str | None = None
    adult: bool = False
    available: bool = True

    def as_title(self) -> Title:
        return Title(
            self.id, self.title, tuple(self.genres), self.synopsis, self.author, self.url, self.image
        )
