"""Read a file that a user names, without taking in more than its limit."""

from pathlib import Path

from mangaassist.errors import InputError


def read_bounded(path: Path, limit: int, advice: str) -> bytes:
    """`limit` is a whole number of mebibytes, in bytes. `advice` ends the refusal of a larger file."""
    try:
        with path.open("rb") as file:
            content = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    if len(content) > limit:
        raise InputError(f"{path} is over the limit of {limit // 2**20} MiB. {advice}")
    return content
