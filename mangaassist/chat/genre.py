"""Choose the genre whose adapter answers a message."""

import re
from collections.abc import Callable, Mapping, Sequence

from mangaassist.catalog.folding import folded
from mangaassist.catalog.genres import SPELLINGS, genre_key
from mangaassist.catalog.title import Title
from mangaassist.config.adapters import GenreConfig

_RELATED = 0.6
"""What a title counts for when it has one of a genre's `catalog_genres`, but not the genre itself."""
_DENIED_BEFORE = re.compile(
    r"\b(no|not|non|without|except|nothing|never|hate|dislike|tired of|enough|less|instead of"
    r"|\w+n['’]t|dont)\b"
    r"((?!\bbut\b)[^,.;!?]){0,24}$"
)
_DENIED_AFTER = re.compile(r"(もの|系|の|要素)?(は|が|じゃ|では)?(以外|なし|抜き|ない|なく|苦手|嫌|いらない)")


class GenreChooser:
    def __init__(self, genres: Mapping[str, GenreConfig]) -> None:
        self._names = {genre_key(name): name for name in genres}
        self._related = {name: set(map(genre_key, genre.catalog_genres)) for name, genre in genres.items()}
        self._mentions = {name: _pattern(name, genre.keywords) for name, genre in genres.items()}

    def choose(
        self,
        message: str,
        titles: Sequence[Title],
        preferences: Sequence[str],
        held: str | None,
        has_adapter: Callable[[str], bool],
    ) -> str | None:
        """The top preference that has an adapter, else the topic. `held` is the conversation's so far."""
        for preference in preferences:
            if (name := self._names.get(genre_key(preference))) and has_adapter(name):
                return name
        asked, denied = self._asked(folded(message))
        support = {name: self._support(name, titles) for name in self._related if name not in denied}
        if asked:
            return held if held in asked else max(asked, key=lambda name: support[name])
        best = max(support, key=lambda name: support[name], default=None)
        # Another adapter shares none of the cached prompt, so only a clear change of topic is worth one.
        if held in support and held is not None and (support[held] or not best or support[best] < _RELATED):
            return held
        return best if best and support[best] > _RELATED / 2 else None

    def _asked(self, message: str) -> tuple[list[str], set[str]]:
        asked, denied = [], set()
        for name, pattern in self._mentions.items():
            wanted = [
                not _DENIED_BEFORE.search(message, max(0, found.start() - 40), found.start())
                and not _DENIED_AFTER.match(message, found.end())
                for found in pattern.finditer(message)
            ]
            if any(wanted):
                asked.append(name)
            elif wanted:
                denied.add(name)
        return asked, denied

    def _support(self, name: str, titles: Sequence[Title]) -> float:
        """From 0 to 1: how far the titles are of this genre."""
        total = 0.0
        for title in titles:
            keys = set(map(genre_key, title.genres))
            total += 1 if genre_key(name) in keys else _RELATED if keys & self._related[name] else 0
        return total / len(titles) if titles else 0


def _pattern(name: str, keywords: Sequence[str]) -> re.Pattern[str]:
    """Latin words match whole or in the plural; Japanese has no spaces to go by."""
    spellings = [spelling for spelling, key in SPELLINGS.items() if key == genre_key(name)]
    words = {folded(word) for word in (name, name.replace("-", " "), *spellings, *keywords) if word.strip()}
    return re.compile(
        "|".join(
            rf"(?<![a-z0-9]){re.escape(word)}s?(?![a-z0-9])" if word.isascii() else re.escape(word)
            for word in sorted(words, key=lambda word: (-len(word), word))
        )
    )
