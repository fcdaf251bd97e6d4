"""Text without the differences that people do not mean: accents, width and case."""

import re
import unicodedata

_ACCENTS = re.compile("[\u0300-\u036f]")
"""Only those of Latin letters: the marks that voice Japanese kana are outside this range."""


def plain_letters(text: str) -> str:
    """Plain letters and digits in place of accented, full-width and half-width ones."""
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text)))


def folded(text: str) -> str:
    return plain_letters(text).casefold()
