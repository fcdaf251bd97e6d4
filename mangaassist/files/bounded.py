"""Read a file without taking in more than its limit. `advice` ends each refusal."""

import json
from pathlib import Path
from typing import Any

from mangaassist.errors import InputError


def check_readable(path: Path, limit: int, advice: str = "Leave out what is not needed.") -> None:
    try:
        if not path.is_file():
            raise InputError(f"{path} is not a file. Check the path.")
        _check_size(str(path), path.stat().st_size, limit, advice)
        path.open("rb").close()
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check its permissions.") from None


def read_bounded(path: Path, limit: int, advice: str) -> bytes:
    """It also reads a pipe, whose size is not known beforehand."""
    try:
        with path.open("rb") as file:
            content = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path.") from None
    _check_size(str(path), len(content), limit, advice)
    return content


def read_json_object(path: Path, limit: int, advice: str) -> dict[str, Any]:
    return parse_json_object(read_bounded(path, limit, advice), str(path), limit, advice)


def parse_json_object(content: bytes, label: str, limit: int, advice: str) -> dict[str, Any]:
    _check_size(label, len(content), limit, advice)
    try:
        value = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{label} is not valid JSON ({error}). {advice}") from None
    if not isinstance(value, dict):
        raise InputError(f"{label} must hold one JSON object. {advice}")
    return value


def _check_size(label: str, size: int, limit: int, advice: str) -> None:
    if size > limit:
        stated = f"{limit / 10**6:g} MB" if limit % 2**20 else f"{limit // 2**20} MiB"
        raise InputError(f"{label} is over the limit of {stated}. {advice}")
