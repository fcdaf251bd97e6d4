"""JSON and JSON Lines."""

import io
import json
import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import IO

import ijson

from mangaassist.catalog.reading.columns import header_score
from mangaassist.catalog.reading.delimited import MAX_ROW_CHARS
from mangaassist.catalog.reading.table import ReadOptions, Row, Skipped, Table
from mangaassist.errors import InputError

_MAX_KEYS = 1000
_MAX_DEPTH = 32
_MAX_LINE_BYTES = 4 * MAX_ROW_CHARS
_MAX_REPAIRED_BYTES = 50_000_000
_WRAPPERS = ("attributes", "node", "fields", "_source")
"""Keys under which APIs nest an item's fields."""
_REMARK = rb"[ \t]*(?://|#|```)[^\n]*"
_START = re.compile(rb"(?:\s*\n|" + _REMARK + rb'\n)*+\s*(?:\{|\[\s*[\[\]{"])')
_SLIP = re.compile(rb'("(?:[^"\\\n]|\\.)*+"?)|(NaN|-?Infinity)|,(?=\s*+[\]}])|^' + _REMARK, re.M)

Items = Iterator[tuple[int, object] | Skipped]


def looks_like_json(start: bytes) -> bool:
    return bool(_START.match(start))


def read_json(file: IO[bytes], options: ReadOptions) -> Table:
    """Items need not share their keys, so a first pass collects them."""
    items: Callable[[], Items]
    if _is_json_lines(file, options):
        format, items = "JSON Lines", partial(_lines, file)
    else:
        format, items = "JSON", _document_items(file, options)
    header: dict[str, str] = {}
    for item in items():
        for key in () if isinstance(item, Skipped) or len(header) > _MAX_KEYS else _fields(item[1]):
            header.setdefault(_folded(key), key)
    return Table(format, list(header.values()), _rows(items(), list(header)))


def _rows(items: Items, keys: list[str]) -> Iterator[Row | Skipped]:
    for item in items:
        if isinstance(item, Skipped):
            yield item
        elif fields := {_folded(key): value for key, value in _fields(item[1]).items()}:
            yield item[0], [fields.get(key) for key in keys]
        else:
            yield Skipped(item[0], "not an object with fields")


def _folded(key: str) -> str:
    """`Title` in one item and `title` in the next are one column."""
    return key.strip().casefold()


def _fields(item: object) -> dict[str, object]:
    if not isinstance(item, dict):
        return {}
    for wrapper in _WRAPPERS:
        if isinstance(item.get(wrapper), dict):
            return {**item[wrapper], **item}
    return item


def _repaired(text: bytes) -> bytes:
    """Without what scripts and people often leave in JSON: NaN, trailing commas and comment lines."""
    return _SLIP.sub(lambda slip: slip[1] or (b"null" if slip[2] else b""), text)


def _is_json_lines(file: IO[bytes], options: ReadOptions) -> bool:
    """True if whole objects stand on lines of their own, and are not inside a list or a wrapper."""
    lines = file.read(_MAX_LINE_BYTES).split(b"\n", 200)[:200]
    top = [line.strip() for line in lines if line.strip() and not re.match(_REMARK, line)][:5]
    if not top or top[0].startswith(b"[") or top[0].endswith((b"[", b"{")):
        return False
    objects = [value for value in map(_parse, top) if isinstance(value, dict)]
    if len(top) > 1 or not objects:
        return bool(objects)
    # One line is a single title, unless it wraps a list that is more like a catalog than it is.
    inner = max((header_score(list(item), options.mapping) for item in _listed(objects[0], 3)), default=0)
    return header_score(list(objects[0]), options.mapping) > inner


def _listed(wrapper: dict[str, object], depth: int) -> Iterator[dict[str, object]]:
    """The first item of each list inside a wrapper."""
    for value in wrapper.values():
        if isinstance(value, list) and value:
            yield _fields(value[0])
        elif isinstance(value, dict) and depth:
            yield from _listed(value, depth - 1)


def _parse(line: bytes) -> object:
    for repair in (bytes, _repaired):
        try:
            return json.loads(repair(line).strip().removesuffix(b","), strict=False)
        except (ValueError, RecursionError):
            continue
    return None


def _lines(file: IO[bytes]) -> Items:
    file.seek(0)
    for number, line in enumerate(iter(partial(file.readline, _MAX_LINE_BYTES), b""), 1):
        if line.strip() and not re.match(_REMARK, line):
            value = _parse(line)
            yield Skipped(number, "not valid JSON") if value is None else (number, value)


def _document_items(file: IO[bytes], options: ReadOptions) -> Callable[[], Items]:
    try:
        try:
            path = _list_path(file, options)
        except ijson.JSONError:
            if file.seek(0, io.SEEK_END) > _MAX_REPAIRED_BYTES:
                raise
            file.seek(0)
            file = io.BytesIO(_repaired(file.read()))
            path = _list_path(file, options)
    except (ijson.JSONError, UnicodeError) as error:
        raise _invalid(error) from None

    def items() -> Items:
        file.seek(0)
        keyed = ({"id": key, **_fields(value)} for key, value in ijson.kvitems(file, "") if _fields(value))
        yield from enumerate(ijson.items(file, path) if path else keyed, 1)

    return items


def _list_path(file: IO[bytes], options: ReadOptions) -> str:
    """Where the list of titles is, or nothing if the top-level object holds them by id."""
    file.seek(0)
    lists: dict[str, set[str]] = {"": set()}
    depth = 0
    # ijson spells out the path of each event in a buffer first, which for deep nesting is quadratic.
    for path, event, value in ijson.parse(file, buf_size=2048):
        depth += event.startswith("start_") - event.startswith("end_")
        if depth > _MAX_DEPTH:
            raise InputError(f"The JSON is nested over {_MAX_DEPTH} deep. Export a list of titles.")
        if event == "start_array" and "item" not in path.split(".") and len(lists) < _MAX_KEYS:
            lists[f"{path}.item".lstrip(".")] = set()
        elif event == "map_key" and path and (path in lists or depth == 2):
            keys = lists.get(path, lists[""])
            keys.update([value] if len(keys) < _MAX_KEYS else [])
    # Of two equal fits, a list wins over the object, whose keys are then only the export's own details.
    scores = {
        path: (header_score(list(keys), options.mapping), bool(path)) for path, keys in lists.items() if keys
    }
    most = max(scores.values(), default=None)
    best = [path for path, score in scores.items() if score == most]
    if len(best) > 1:
        names = [path.removesuffix(".item") for path in best[:5]]
        raise InputError(f"The JSON is ambiguous: {names} could each be the catalog. Export only one list.")
    if not best:
        raise InputError(
            'The JSON holds no list of titles. Export one like [{"title": "...", "genres": []}].'
        )
    return best[0]


def _invalid(error: Exception) -> InputError:
    said = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else str(error)
    cause, *near = (line.strip() for line in said.splitlines()[:2])
    place = f" near {near[0]!r}" if near and near[0] else ""
    return InputError(f"The file is not valid JSON: {cause.rstrip('.')}{place}. Fix it or export it again.")
