"""What the text in a cell means."""

import html
import re
import unicodedata
from collections.abc import Sequence
from decimal import Decimal

_EMPTY = {"", "-", "--", "—", "n/a", "#n/a", "na", "null", "none", "nan", "\\n", "[]", "unknown"}
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*[A-Za-z]")
_INVISIBLE = re.compile(
    "[\0-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u200b\u202a-\u202e\u2066-\u2069\ufeff\ud800-\udfff]"
)
_ENTITY = re.compile(r"&#?\w{1,10};")
_HIDDEN_HTML = re.compile(r"<(script|style)\b.*?(?:</\1\s*>|\Z)|<!--.*?(?:-->|\Z)", re.I | re.S)
_INLINE_TAGS = "a|abbr|b|big|cite|code|em|font|i|mark|rb|rp|rt|ruby|s|small|span|strong|sub|sup|u|wbr|o:p"
_BLOCK_TAGS = (
    "article|blockquote|body|br|button|center|d[dlt]|div|embed|figcaption|figure|footer|form|h[1-6r]|head|"
    "header|html|iframe|img|input|li|link|meta|object|ol|p|pre|section|svg|t[dhr]|table|tbody|thead|ul|video"
)
# Only real tags go, so that "<The Tower>" and "I <3 you" survive.
_TAG = re.compile(rf"</?(?:({_INLINE_TAGS})|{_BLOCK_TAGS})(?:\s[^<>=]*=[^<>]*)?\s*/?>", re.I)
_QUOTED_ITEM = re.compile(r"""'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)\"""")
_NUMBER = re.compile(r"(-?\d[\d.,' ]*(?:e[+-]?\d{1,2})?)\s*(k\b|m\b|万)?")
_SCALES = {"k": 1e3, "m": 1e6, "万": 1e4, None: 1.0}

_YES = re.compile(r"y|yes|t|true|x|on|✓|✔|○|◯|はい|あり|有|1")
_UNAVAILABLE = re.compile(
    r"^(n|no|f|false|off|out|oos|×|✗|いいえ|無)$|out ?of ?(stock|print)"
    r"|sold ?out|unavailable|\bnot? (in|avail|stock|for)"
    r"|no longer|discontinued|inactive|archived|draft|品切|売り?切|絶版|なし|完売|販売終了|在庫切"
)
_AVAILABLE = re.compile(r"stock|available|order|active|ships|limited|soon|left|あり|販売中|予約|残り")
_ADULT_RATING = re.compile(
    r"^(m|x+|rx|ao|ma)\b|nc-?17|(?<!young )adult|mature|explicit|hentai|erotic|porn|nsfw|成人|成年|アダルト"
)


def text(cell: object) -> str:
    """One line of plain text."""
    if isinstance(cell, list | dict):
        return ", ".join(texts(cell))
    if isinstance(cell, float | Decimal) and abs(float(cell)) < 1e15 and cell == int(cell):
        cell = int(cell)  # A spreadsheet stores the id 12 as 12.0.
    value = "" if cell is None else str(cell)
    if "&" in value:
        value = _ENTITY.sub(lambda entity: html.unescape(entity[0]), value)
    if not value.isprintable():
        value = _INVISIBLE.sub("", _COLOUR_CODE.sub("", value))
    return unicodedata.normalize("NFC", " ".join(value.split()))


def optional(cell: object) -> str:
    """The text, or nothing for the usual ways of writing that there is none."""
    value = text(cell)
    return "" if value.casefold() in _EMPTY else value


def prose(cell: object) -> str:
    """The text without its HTML."""
    value = optional(cell)
    if "<" in value:
        value = text(_TAG.sub(lambda tag: "" if tag[1] else " ", _HIDDEN_HTML.sub(" ", value)))
    return value


def texts(cell: object, separators: str = "", depth: int = 0) -> list[str]:
    """The items of a list, of a list written out as text, or of text joined by one of the separators."""
    if isinstance(cell, dict):
        named = [cell[key] for key in ("name", "title", "src", "url") if key in cell]
        cell = named[:1] or list(cell.values())
    if isinstance(cell, list):
        return [item for part in cell for item in texts(part, separators, depth + 1)] if depth < 5 else []
    if not separators or not isinstance(cell, str):
        return [value] if (value := optional(cell)) else []
    if re.match(r"""\s*[\[{]\s*['"]""", cell):
        parts = [(single or double).replace("\\", "") for single, double in _QUOTED_ITEM.findall(cell)]
    else:
        parts = re.split(f"[{separators}]", text(cell.replace("\n", "|")))
    return [value for part in parts if (value := optional(part))]


def is_yes(value: str) -> bool:
    return bool(_YES.fullmatch(value.casefold()))


def is_adult_rating(value: str) -> bool:
    value = unicodedata.normalize("NFKC", value).casefold()
    if age := re.search(r"\d{1,3}", value):
        return (int(age[0]) >= 18 and not re.search("under|<|未満", value)) or "nc" in value or "禁" in value
    return bool(_ADULT_RATING.search(value))


def availability(value: str) -> bool | None:
    """Whether the title can be bought, or None if the text does not say."""
    value = re.sub("[_-](?=[a-z])", " ", unicodedata.normalize("NFKC", value).casefold())
    if _UNAVAILABLE.search(value):
        return False
    if count := re.match(r"-?\d[\d.,]*", value):
        return not count[0].startswith("-") and bool(count[0].strip("0.,"))
    return True if is_yes(value) or _AVAILABLE.search(value) else None


def is_number(value: str) -> bool:
    return bool(re.fullmatch(r"[\d.,]+ ?(%|/ ?\d+|stars?)?", value))


def numbers(column: Sequence[str]) -> list[float | None]:
    """A column's numbers. Whether `1.234` holds a decimal point is judged from the whole column."""
    found = [
        _NUMBER.search(unicodedata.normalize("NFKC", value).casefold().replace("’", "'")) for value in column
    ]
    digits = [re.sub("[' ]", "", match[1]).rstrip(".,") if match else "" for match in found]
    # A mark that three digits do not follow, or that comes after the other mark, is a decimal one.
    marks = (
        re.search(r"([.,])(?:\d{1,2}|\d{4,})(?:e|$)|(?:^0|,\d+(?=\.)|\.\d+(?=,))([.,])", d) for d in digits
    )
    decimal = {mark[1] or mark[2] for mark in marks if mark}
    if not decimal and all(len(value) < 2 for value in digits if value.isdigit()):
        decimal = {
            mark for mark in ".," if all(value.find(mark) < 2 and value.count(mark) < 2 for value in digits)
        }
    values: list[float | None] = []
    for match, value in zip(found, digits, strict=True):
        for mark in ".,":
            value = value.replace(mark, "." if mark in decimal else "")
        try:
            values.append(float(value) * _SCALES[match[2]] if match else None)
        except ValueError:
            values.append(None)
    return values
