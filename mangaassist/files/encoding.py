"""Tell which encoding a text file has, and rewrite it as UTF-8."""

import codecs
import re
from pathlib import Path
from typing import IO

from mangaassist.errors import InputError

_CHUNK = 1 << 20
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)
_NAMES = {"cp932": "Shift-JIS", "cp1252": "Windows-1252"}
_NOT_TEXT = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Excel workbook",
    b"\x1f\x8b": "compressed, and must be unpacked",
    b"%PDF": "a PDF",
}


def copy_as_utf8(
    path: Path, target: IO[bytes], encoding: str | None = None, advice: str = "Save it as UTF-8 text."
) -> str:
    """Write the file's text to `target` without a byte-order mark, and return its encoding's name."""
    encoding = encoding or _detect(path, advice)
    try:
        with path.open(encoding=encoding, newline=None) as text:
            target.write(text.read(_CHUNK).lstrip("\ufeff").encode())
            while chunk := text.read(_CHUNK):
                target.write(chunk.encode())
    except LookupError:
        raise InputError(f"--encoding {encoding} is unknown. Try utf-8, utf-16, cp1252 or cp932.") from None
    except UnicodeError:
        raise InputError(f"{path} is not valid {encoding}{_where(path, encoding)}. {advice}") from None
    target.seek(0)
    return _NAMES.get(encoding, encoding.upper())


def _detect(path: Path, advice: str) -> str:
    with path.open("rb") as file:
        head = file.read(4096)
    for magic, kind in _NOT_TEXT.items():
        if head.startswith(magic):
            raise InputError(f"{path} is {kind}. {advice}")
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    if b"\0" in head:
        even, odd = head[::2].count(0), head[1::2].count(0)
        if max(even, odd) > 4 * min(even, odd) and even + odd > len(head) // 50:
            return "utf-16-be" if even > odd else "utf-16-le"
        if even + odd > len(head) // 500 + 1:
            raise InputError(f"{path} is not text. {advice}")
    if _where(path, "utf-8") == "":
        return "utf-8"
    return _legacy_encoding(path, advice)


def _legacy_encoding(path: Path, advice: str) -> str:
    """Most Windows-1252 text is also valid Shift-JIS, so the two are told apart by how they read."""
    sample = bytearray()
    with path.open("rb") as file:
        while len(sample) < _CHUNK and (line := file.readline(_CHUNK)):
            if not line.isascii():
                sample += line
    as_utf8 = sample.decode("utf-8", "replace")
    if len(re.findall("[^\0-\x7f\ufffd]", as_utf8)) >= as_utf8.count("\ufffd"):
        return "utf-8"  # Damaged, which the caller reports with its line.
    japanese, western = _where(path, "cp932") == "", _where(path, "cp1252") == ""
    if japanese:
        text = sample.decode("cp932", "ignore")
        # A misread accent is a lone kanji inside a Latin word. Real Japanese comes in runs.
        natural = sum(map(len, re.findall("[\u3000-\u9fff]{2,}|[\u2010-\u30ff\uff01-\uff5e]", text)))
        if natural * 2 > len(re.findall("[^\0-\x7f]", text)):
            return "cp932"
    in_runs = sum(map(len, re.findall(rb"[\x80-\xff]{4,}", sample)))
    if western and in_runs * 4 < len(re.findall(rb"[\x80-\xff]", sample)):
        return "cp1252"
    raise InputError(
        f"{path} is not UTF-8, UTF-16, Windows-1252 or Shift-JIS{_where(path, 'utf-8')}. {advice}"
    )


def _where(path: Path, encoding: str) -> str:
    """The first line that does not decode, in words, or nothing if all do."""
    decoder = codecs.getincrementaldecoder(encoding)()
    line = 1
    with path.open("rb") as file:
        try:
            while chunk := file.read(_CHUNK):
                line += decoder.decode(chunk).count("\n")
            decoder.decode(b"", final=True)
        except UnicodeDecodeError as error:
            line += error.object[: error.start].count(b"\n")
            return f" (see line {line})"
        except UnicodeError:
            return " (see line 1)"
    return ""
