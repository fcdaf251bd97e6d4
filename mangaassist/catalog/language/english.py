"""What is known about English words: which are ordinary, and which mean nearly the same.

`english.npz` is written by `english_build.py`. It gives search the reach of an embedding model with no
model to run: "wizard" also finds "mage", and an import embeds nothing.
"""

from enum import IntEnum
from functools import cache
from pathlib import Path

import numpy as np

from mangaassist.catalog.language.text import stem

TABLE = Path(__file__).with_name("english.npz")
SYNONYMS = Path(__file__).with_name("synonyms.txt")
_SYNONYM_CLOSENESS = 0.68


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
        self._synonyms: dict[str, dict[str, float]] = {}
        for line in SYNONYMS.read_text(encoding="utf-8").splitlines():
            group = [] if line.startswith("#") else [stem(word) for word in line.split()]
            for term in group:
                self._synonyms.setdefault(term, {}).update(dict.fromkeys(group, _SYNONYM_CLOSENESS))

    def __contains__(self, term: str) -> bool:
        return term in self._rows

    def familiarity(self, word: str) -> Familiarity:
        row = self._rows.get(stem(word))
        return Familiarity.UNKNOWN if row is None else Familiarity(self._familiarity[row])

    def related(self, term: str) -> list[tuple[str, float]]:
        """Stems of similar meaning, nearest first, each with its closeness from 0 to 1."""
        found = dict(self._synonyms.get(term, {}))
        if (row := self._rows.get(term)) is not None:
            for other, percent in zip(
                self._related[row].tolist(), self._closeness[row].tolist(), strict=True
            ):
                found[self._stems[other]] = max(percent / 100, found.get(self._stems[other], 0))
        return sorted(
            (pair for pair in found.items() if pair[1] and pair[0] != term), key=lambda pair: -pair[1]
        )


@cache
def english() -> English:
    return English()
