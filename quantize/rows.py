"""Read the user's own calibration text: JSON lines, CSV or plain text."""

import csv
import io
import json
import re
from pathlib import Path
from typing import Any

from jinja2 import TemplateError

from mangaassist.catalog.encoding import copy_as_utf8
from mangaassist.catalog.reader import check_readable
from mangaassist.chat.tokenizer import ChatTokenizer
from mangaassist.errors import InputError

MAX_BYTES = 64_000_000
TEXT_FIELDS = ("text", "content", "prompt", "message", "query", "synopsis")
REPLY_FIELDS = ("completion", "response")
_HEADER_SEARCH_ROWS = 10
_FEWEST_PARAGRAPHS = 8


def read_rows(path: Path, tokenizer: ChatTokenizer) -> list[str]:
    """Blank rows come back too, to be counted."""
    text = _decode(path)
    match path.suffix.lower():
        case ".jsonl" | ".ndjson" | ".json":
            return [_json_row(value, f"{path.name}, {at}", tokenizer) for at, value in _values(text, path)]
        case ".csv" | ".tsv":
            return _column(text, path) if text.strip() else []
    # Wrapped prose keeps its paragraphs whole; anything else has a row on each line.
    paragraphs = re.split(r"\n\s*\n", text)
    return paragraphs if len(paragraphs) >= _FEWEST_PARAGRAPHS else _lines(text)


def _decode(path: Path) -> str:
    check_readable(path, MAX_BYTES)
    text = io.BytesIO()
    copy_as_utf8(path, text)
    return text.read().decode()


def _lines(text: str) -> list[str]:
    """Not `splitlines`, which also cuts at Unicode separators inside a row."""
    return text.removesuffix("\n").split("\n") if text else []


def _values(text: str, path: Path) -> list[tuple[str, Any]]:
    def parse(document: str, first_line: int) -> Any:
        try:
            return json.loads(document) if document.strip() else ""
        except (ValueError, RecursionError) as error:
            line = first_line + getattr(error, "lineno", 1) - 1
            raise InputError(f"{path.name}, line {line}: this is not JSON. Correct or remove it.") from None

    if path.suffix.lower() == ".json" and text.lstrip().startswith("["):
        return [(f"entry {number}", value) for number, value in enumerate(parse(text, 1), 1)]
    return [(f"line {number}", parse(line, number)) for number, line in enumerate(_lines(text), 1)]


def _json_row(value: Any, where: str, tokenizer: ChatTokenizer) -> str:
    fields = (
        {key.lower(): item for key, item in value.items()} if isinstance(value, dict) else {"text": value}
    )
    text = next((fields[name] or "" for name in TEXT_FIELDS if name in fields), None)
    reply = next((fields[name] for name in REPLY_FIELDS if name in fields), None)
    messages = fields.get("messages")
    if text and reply and not messages:
        messages = [{"role": "user", "content": text}, {"role": "assistant", "content": reply}]
    if isinstance(messages, list) and messages and all(map(_is_message, messages)):
        try:
            text = tokenizer.render(messages)
        except TemplateError as error:
            raise InputError(f"{where}: the model's chat template refuses it: {error}. Correct it.") from None
    if not isinstance(text, str):
        raise InputError(
            f'{where}: no text found. Write each row as {{"text": "..."}} or as '
            '{"messages": [{"role": "user", "content": "..."}]}.'
        )
    return text.encode(errors="replace").decode()


def _is_message(value: Any) -> bool:
    return isinstance(value, dict) and all(isinstance(value.get(key), str) for key in ("role", "content"))


def _column(text: str, path: Path) -> list[str]:
    csv.field_size_limit(MAX_BYTES)
    for separator in ",\t;|":
        rows = csv.reader(io.StringIO(text), delimiter=separator)
        for _, header in zip(range(_HEADER_SEARCH_ROWS), rows, strict=False):
            names = [cell.strip().lower() for cell in header]
            if (column := next((names.index(name) for name in TEXT_FIELDS if name in names), None)) is None:
                continue
            if len(names) == 1:
                return [separator.join(row) for row in rows]
            return [row[column] if column < len(row) else "" for row in rows]
    raise InputError(
        f"{path.name} has no column of text. Name one of its columns {', '.join(TEXT_FIELDS)}; "
        "for a catalog, use --catalog."
    )
