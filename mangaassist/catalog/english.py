"""What is known about English words: which are ordinary, and which mean nearly the same.

`english.npz` is written by `english_build.py`. It gives search the reach of an embedding model with no
model to run: "wizard" also finds "mage", and an import embeds nothing.
"""

from enum import IntEnum
from functools import cache
from pathlib import Path

import numpy as np

from mangaassist.catalog.text import stem

TABLE = Path(__file__).with_name("english.npz")


class Familiarity(IntEnum):
    UNKNOWN = 0
    """Such as `naruto`, or a typing mistake."""
    UNCOMMON = 1
    """Such as `berserk`, or `tokyo`."""
    EVERYDAY = 2
    """Such as `monster`."""


class English:
    def __init__(self) -> None:
        with np.load(TABLE) as table:
            self._stems: list[str] = table["stems"].tobytes().decode().split()
            self._familiarity = table["familiarity"].tobytes()
            self._related = table["related"]
            self._closeness = table["closeness"]
        self._rows = {term: row for row, term in enumerate(self._stems)}

    def __contains__(self, term: str) -> bool:
        return term in self._rows

    def familiarity(self, word: str) -> Familiarity:
        row = self._rows.get(stem(word))
        return Familiarity.UNKNOWN if row is None else Familiarity(self._familiarity[row])

    def related(self, term: str) -> list[tuple[str, float]]:
        """Stems of similar meaning, nearest first, each with its cosine similarity."""
        if (row := self._rows.get(term)) is None:
            return []
        pairs = zip(self._related[row].tolist(), self._closeness[row].tolist(), strict=True)
        return [(self._stems[other], percent / 100) for other, percent in pairs if percent]


@cache
def english() -> English:
    return English()
