"""Read a catalog file."""

import csv
from pathlib import Path

from mangaassist.catalog.title import Title

SAMPLE = Path(__file__).with_name("sample.csv")
"""Two hundred invented, model-written titles."""


def read_titles(path: Path = SAMPLE) -> list[Title]:
    with path.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    return [Title(row["id"], row["title"], tuple(row["genres"].split("|")), row["synopsis"]) for row in rows]
