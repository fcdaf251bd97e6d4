"""A catalog file of any format as a header and numbered rows."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from mangaassist.catalog.reading.columns import header_score

HEADER_SEARCH_ROWS = 30


@dataclass(frozen=True)
class ReadOptions:
    mapping: Mapping[str, str] = field(default_factory=dict)
    """Columns by field, for those whose headings are unusual or ambiguous."""
    encoding: str | None = None
    sheet: str | None = None


@dataclass(frozen=True, slots=True)
class Skipped:
    row: int
    reason: str


Row = tuple[int, Sequence[object]]


@dataclass(frozen=True)
class Table:
    format: str
    header: list[str]
    rows: Iterator[Row | Skipped]


def find_header(top: Sequence[Sequence[object]], mapping: Mapping[str, str]) -> tuple[int, int]:
    """The position of the row that is most like a header, and how many headings it has."""
    scores = [header_score(row, mapping) for row in top]
    if best := max(scores, default=0):
        return scores.index(best), best
    widths = [sum(cell not in (None, "") for cell in row) for row in top]
    return (widths.index(max(widths)) if top else 0), 0


def header_names(cells: Sequence[object]) -> list[str]:
    return ["" if cell is None else str(cell).strip() for cell in cells]
