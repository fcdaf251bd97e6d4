"""Files of short texts: plain lines, JSON, JSON lines or a column of a CSV."""

import csv
import io
import json
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from mangaassist.errors import InputError
from mangaassist.files.bounded import check_readable
from mangaassist.files.encoding import copy_as_utf8

_HEADER_SEARCH_ROWS = 10


def read_text(path: Path, limit: int) -> str:
    check_readable(path, limit)
    text = io.BytesIO()
    copy_as_utf8(path, text)
    return text.read().decode()


def lines(text: str) -> list[str]:
    """Not `splitlines`, which also cuts at Unicode separators inside a row."""
    return text.removesuffix("\n").split("\n") if text else []


def json_values(text: str, path: Path) -> list[tuple[str, Any]]:
    """Each entry of one JSON list, or else each line's value, with its place. A blank line is empty text."""

    def parse(document: str, first_line: int) -> Any:
        try:
            return json.loads(document) if document.strip() else ""
        except (ValueError, RecursionError) as error:
            line = first_line + getattr(error, "lineno", 1) - 1
            raise InputError(f"{path.name}, line {line}: this is not JSON. Correct or remove it.") from None

    if text.lstrip().startswith("["):
        return [(f"{path.name}, entry {number}", value) for number, value in enumerate(parse(text, 1), 1)]
    with suppress(InputError):  # One value may be spread over several lines.
        return [(f"{path.name}, line 1", parse(text, 1))]
    return [(f"{path.name}, line {at}", parse(line, at)) for at, line in enumerate(lines(text), 1)]


def csv_column(text: str, path: Path, headings: Sequence[str]) -> list[str]:
    """The cells under the first of these lower-case headings that the file has."""
    csv.field_size_limit(max(len(text), csv.field_size_limit()))
    for separator in ",\t;|":
        rows = csv.reader(io.StringIO(text), delimiter=separator)
        for header in islice(rows, _HEADER_SEARCH_ROWS):
            names = [cell.strip().lower() for cell in header]
            if (column := next((names.index(name) for name in headings if name in names), None)) is None:
                continue
            if len(names) == 1:
                return [separator.join(row) for row in rows]
            return [row[column] if column < len(row) else "" for row in rows]
    raise InputError(f"{path.name} has no column of text. Name one of its columns {', '.join(headings)}.")
