"""JSON and JSON Lines."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from json import JSONDecoder
from typing import IO

import ijson

from mangaassist.catalog.columns import header_score
from mangaassist.catalog.delimited import MAX_ROW_CHARS
from mangaassist.catalog.table import ReadOptions, Row, Skipped, Table
from mangaassist.errors import InputError

_MAX_KEYS = 1000
_MAX_DEPTH = 32
_WRAPPERS = ("attributes", "node", "fields", "_source")
"""Keys under which APIs nest an item's fields."""

Items = Iterator[tuple[int, object] | Skipped]


def read_json(file: IO[bytes], options: ReadOptions) -> Table:
    """Items need not share their keys, so a first pass collects them."""
    items: Callable[[], Items]
    if _is_json_lines(file):
        format, items = "JSON Lines", partial(_lines, file)
    else:
        format, items = "JSON", partial(_listed, file, _list_path(file, options))
    keys: dict[str, None] = {}
    for item in items():
        if not isinstance(item, Skipped) and len(keys) < _MAX_KEYS:
            keys.update(dict.fromkeys(_fields(item[1]) or ()))
    # `Title` in one item and `title` in the next are one column.
    header = list({key.strip().casefold(): key for key in reversed(keys)}.values())[::-1]
    return Table(format, header, _rows(items(), [key.strip().casefold() for key in header]))


def _rows(items: Items, keys: list[str]) -> Iterator[Row | Skipped]:
    for item in items:
        if isinstance(item, Skipped):
            yield item
        elif not (fields := _fields(item[1])):
            yield Skipped(item[0], "not an object with fields")
        else:
            folded = {key.strip().casefold(): value for key, value in fields.items()}
            yield item[0], [folded.get(key) for key in keys]


def _fields(item: object) -> dict[str, object] | None:
    if not isinstance(item, dict):
        return None
    for wrapper in _WRAPPERS:
        if isinstance(item.get(wrapper), dict):
            return {**item[wrapper], **item}
    return item


def _is_json_lines(file: IO[bytes]) -> bool:
    """True if whole objects stand on lines of their own, and are not inside a list or a wrapper."""
    top = [line.strip() for line in file.read(4 * MAX_ROW_CHARS).split(b"\n") if line.strip()][:5]
    if top[0].startswith(b"[") or top[0].endswith((b"[", b"{")):
        return False
    objects = [value for value in map(_parse, top) if isinstance(value, dict)]
    if len(top) > 1:
        return bool(objects)
    return bool(objects) and any(isinstance(objects[0].get(key), str) for key in ("title", "Title"))


def _parse(line: bytes) -> object:
    try:
        return JSONDecoder(strict=False).decode(line.decode().strip().removesuffix(","))
    except (ValueError, RecursionError):
        return None


def _lines(file: IO[bytes]) -> Items:
    file.seek(0)
    for number, line in enumerate(iter(partial(file.readline, 4 * MAX_ROW_CHARS), b""), 1):
        if line.strip():
            value = _parse(line)
            yield Skipped(number, "not valid JSON") if value is None else (number, value)


def _list_path(file: IO[bytes], options: ReadOptions) -> str:
    """Where the titles are: the top-level list, or the one list of titles inside a wrapper."""
    file.seek(0)
    lists: dict[str, set[str]] = {}
    depth = 0
    try:
        for path, event, value in ijson.parse(file):
            depth += event.startswith("start_") - event.startswith("end_")
            if depth > _MAX_DEPTH:
                raise InputError(f"The JSON is nested over {_MAX_DEPTH} deep. Export a list of titles.")
            if event == "start_array" and "item" not in path.split("."):
                lists[f"{path}.item".lstrip(".")] = set()
            elif event == "map_key" and path in lists and len(lists[path]) < _MAX_KEYS:
                lists[path].add(value)
    except (ijson.JSONError, UnicodeError) as error:
        raise _invalid(error) from None
    scores = {path: header_score(list(keys), options.mapping) for path, keys in lists.items() if keys}
    best = [path for path, score in scores.items() if score == max(scores.values())]
    if len(best) > 1:
        names = [path.removesuffix(".item") for path in islice(best, 5)]
        raise InputError(f"The JSON is ambiguous: {names} could each be the catalog. Export only one list.")
    if not best:
        raise InputError('The JSON holds no list of titles. Export one like [{"title": …, "synopsis": …}].')
    return best[0]


def _listed(file: IO[bytes], path: str) -> Items:
    file.seek(0)
    yield from enumerate(ijson.items(file, path), 1)


def _invalid(error: Exception) -> InputError:
    said = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else str(error)
    cause, *near = (line.strip() for line in said.splitlines()[:2])
    place = f" near {near[0]!r}" if near and near[0] else ""
    return InputError(f"The file is not valid JSON: {cause.rstrip('.')}{place}. Fix it or export it again.")
