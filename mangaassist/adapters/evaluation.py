"""The texts on which the gate scores a genre: the shipped ones, or a file of the store's own."""

import codecs
import csv
import io
import json
import textwrap
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mangaassist.config.files import read_bounded
from mangaassist.errors import InputError

MAX_BYTES = 1024 * 1024
MAX_TEXTS = 32
MAX_CHARS = 500
MIN_CHARS = 8
_SETS = Path(__file__).parent / "sets"
_FIELDS = ("text", "completion", "response", "reply", "answer", "output", "content")
_FORMATS = "Give one text per line, JSON lines with `text` or `messages`, or CSV with a `text` column."


@dataclass(frozen=True)
class Evaluation:
    texts: list[str]
    found: int
    """How many there were before `MAX_TEXTS` were picked, evenly spread."""


def default_texts(genre: str) -> list[str]:
    path = _SETS / f"{genre}.txt"
    return read_evaluation(path if path.is_file() else _SETS / "general.txt").texts


def read_evaluation(path: Path) -> Evaluation:
    """Long texts are cut into short ones at spaces, since each costs GPU memory by its length."""
    content, suffix = _decode(path), path.suffix.lower()
    try:
        if suffix in (".csv", ".tsv"):
            raw = _column(content)
        elif suffix in (".json", ".jsonl", ".ndjson") or content.lstrip().startswith(("{", '["', "[{")):
            raw = [text for record in _records(content) for text in _texts(record)]
        else:
            raw = content.splitlines()
    except (ValueError, csv.Error, RecursionError) as error:
        raise InputError(f"{path}: {error}. {_FORMATS}") from None
    pieces = (p for text in raw for p in textwrap.wrap(text.encode(errors="replace").decode(), MAX_CHARS))
    texts = list(dict.fromkeys(piece.strip() for piece in pieces if len(piece.strip()) >= MIN_CHARS))
    if not texts:
        raise InputError(f"{path} holds no text of {MIN_CHARS} characters or more. {_FORMATS}")
    kept = min(len(texts), MAX_TEXTS)
    return Evaluation([texts[n * len(texts) // kept] for n in range(kept)], len(texts))


def _decode(path: Path) -> str:
    raw = read_bounded(path, MAX_BYTES, f"The gate needs only {MAX_TEXTS} short texts.")
    wide = raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = raw.decode("utf-16" if wide else "utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8. {_FORMATS}")
    return text


def _records(content: str) -> list[Any]:
    try:
        whole = json.loads(content)
    except json.JSONDecodeError:
        records = []
        for number, line in enumerate(content.split("\n"), 1):
            try:
                records += [json.loads(line)] if line.strip() else []
            except json.JSONDecodeError:
                raise ValueError(f"line {number} is not JSON") from None
        return records
    return whole if isinstance(whole, list) else [whole]


def _texts(record: Any) -> list[str]:
    """Of a conversation, the assistant's turns: they are what an adapter learns to write."""
    if isinstance(record, str):
        return [record]
    fields = {key.lower(): value for key, value in record.items()} if isinstance(record, dict) else {}
    if isinstance(turns := fields.get("messages"), list):
        replies = [turn for turn in turns if isinstance(turn, dict) and turn.get("role") == "assistant"]
        return [reply["content"] for reply in replies if isinstance(reply.get("content"), str)]
    for key in _FIELDS:
        if isinstance(fields.get(key), str):
            return [fields[key]]
    raise ValueError(f"the entry {json.dumps(record):.60} has no text")


def _column(content: str) -> list[str]:
    for separator in "\t;,":
        rows = list(csv.reader(io.StringIO(content, newline=""), delimiter=separator))
        for number, row in enumerate(rows[:5]):
            names = [cell.strip().lower() for cell in row]
            if found := [names.index(key) for key in _FIELDS if key in names]:
                if len(names) == 1 and separator == "\t" and '"' not in content:
                    return content.splitlines()[number + 1 :]
                return [row[found[0]] for row in rows[number + 1 :] if len(row) > found[0]]
    raise ValueError("no column is named text")
