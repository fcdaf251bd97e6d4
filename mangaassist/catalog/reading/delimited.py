"""CSV, TSV and their relatives."""

import csv
import io
from collections import deque
from collections.abc import Iterator
from itertools import islice
from typing import IO

from mangaassist.catalog.reading.table import (
    HEADER_SEARCH_ROWS,
    ReadOptions,
    Row,
    Skipped,
    Table,
    find_header,
    header_names,
)
from mangaassist.errors import InputError

MAX_ROW_CHARS = 1_000_000
_SEPARATORS = {",": "CSV", "\t": "TSV", ";": "CSV with semicolons", "|": "CSV with bars"}


def read_delimited(file: IO[bytes], options: ReadOptions) -> Table:
    csv.field_size_limit(MAX_ROW_CHARS)
    text = io.TextIOWrapper(file, encoding="utf-8")
    head = text.read(MAX_ROW_CHARS)
    text.seek(0)

    def fit(separator: str) -> tuple[int, int, int]:
        top = [_cells(row) for row in islice(_rows(io.StringIO(head), separator), HEADER_SEARCH_ROWS)]
        position, headings = find_header(top, options.mapping)
        return headings, len(top[position]), position

    fits = {separator: fit(separator) for separator in _SEPARATORS}
    separator = max(fits, key=lambda candidate: fits[candidate][:2])
    rows = _rows(text, separator)
    header = _cells(next(islice(rows, fits[separator][2], None)))
    return Table(_SEPARATORS[separator], header_names(header), rows)


def _cells(row: Row | Skipped) -> list[object]:
    return [] if isinstance(row, Skipped) else list(row[1])


def _rows(text: IO[str], separator: str) -> Iterator[Row | Skipped]:
    """Rows numbered as a spreadsheet shows them. A stray quote costs one line, not the rest of the file."""
    again: deque[str] = deque()
    used: list[str] = []

    def lines() -> Iterator[str]:
        while line := again.popleft() if again else text.readline(MAX_ROW_CHARS + 1):
            if len(line) > MAX_ROW_CHARS:
                raise InputError(
                    f"A line is over {MAX_ROW_CHARS:,} characters long. Export one title a line."
                )
            used.append(line)
            yield line

    number = width = 0
    while True:
        try:
            for cells in csv.reader(lines(), delimiter=separator, strict=True, skipinitialspace=True):
                number += 1
                width = len(cells) or width
                used.clear()
                yield number, cells
            return
        except csv.Error:
            number += 1
            first = used[0].rstrip("\n")
            again.extendleft(reversed(used[1:]))
            used.clear()
            yield _loose_row(number, first, separator, width)


def _loose_row(number: int, line: str, separator: str, width: int) -> Row | Skipped:
    """Some exports never quote their cells, and some put spaces after the closing quote."""
    if line.count('"') % 2 == 0:
        unquoted = line.split(separator)
        if len(unquoted) == width and not any(cell.rstrip().endswith('"') for cell in unquoted):
            return number, unquoted
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        if len(cells) >= width:
            return number, cells
    return Skipped(number, "a quotation mark is not closed")
