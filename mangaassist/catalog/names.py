"""The ways in which a shopper may call a title, and whether two titles belong to one series."""

import re
from collections.abc import Iterator
from enum import IntEnum
from functools import lru_cache
from itertools import pairwise

from mangaassist.catalog.english import Familiarity, english
from mangaassist.catalog.profile import Profile
from mangaassist.catalog.record import Record
from mangaassist.catalog.text import (
    HIRAGANA,
    KANJI,
    KATAKANA,
    STOP_WORDS,
    WORD,
    loose_key,
    name_key,
    stem,
    unaccented,
    word_set,
)

_SUBTITLE = re.compile(r":\s|\s[-–—/]\s?|[~〜(\[【@]|,?\s(?:vol\.?|volume|part|season|book|#)\s?\d.*", re.I)
_PIECE = re.compile(rf"{WORD}|[{KANJI}]+|[{KATAKANA}]+|[{HIRAGANA}]+")
_FULL_NAME = re.compile(r"(?<=\b)(?=([A-Z][a-z]{2,}) ([A-Z][a-z]{2,})\b)")
_PARTICLES = word_set("no wa ga wo ni to de mo na e san kun chan sama の は が を に と で も")
_LONGEST_PART = 8
_SERIES_SIZE = 12
"""A word that more titles than this hold is no mark of one series."""


class Form(IntEnum):
    PART = 0
    """A few words of the name, such as `Frieren`."""
    MAIN = 1
    """The name without its subtitle or volume number."""
    WHOLE = 2


def all_names(record: Record) -> list[str]:
    return [record.title, *record.alternative_titles]


def pieces(name: str) -> list[str]:
    return _PIECE.findall(unaccented(name).lower().replace("&", " and "))


def full_forms(name: str) -> Iterator[tuple[list[str], Form]]:
    main = _SUBTITLE.split(unaccented(name), maxsplit=1)[0]
    for words, form in ((pieces(main), Form.MAIN), (pieces(name), Form.WHOLE)):
        if words:
            yield words, form
            if len(words) > 1 and words[0] == "the":
                yield words[1:], form


@lru_cache(maxsize=2048)
def forms(name: str) -> dict[str, tuple[Form, float]]:
    """The key of each way to say a name, with its form and the share of the name that it covers."""
    found = {}
    for section in filter(None, map(pieces, _SUBTITLE.split(unaccented(name)))):
        keys = [name_key(word) for word in section]
        cuts = range(1, min(len(keys), _LONGEST_PART) + 1)
        for part in (*keys, *("".join(keys[:n]) for n in cuts), *("".join(keys[-n:]) for n in cuts)):
            if len(part) >= 4 or (len(part) >= 2 and not part.isascii()):
                found[part] = Form.PART, len(part) / sum(map(len, keys))
    return found | {name_key("".join(words)): (form, 1.0) for words, form in full_forms(name)}


def lookup_keys(record: Record) -> tuple[set[str], set[str]]:
    """What the index files a title under: its names, and its main names and unusual words."""
    whole, partial = set(), set()
    for name in all_names(record):
        for words, form in full_forms(name):
            (whole if form == Form.WHOLE else partial).add(loose_key(name_key("".join(words))))
        unusual = (word for word in pieces(name) if len(word) > 3 and not _is_english(word))
        partial.update(loose_key(name_key(word)) for word in unusual)
    return whole, partial - whole


def same_series(one: Record, other: Record, profile: Profile) -> bool:
    """Whether one is a sequel, side story or volume of the other. Catalogs seldom say, so this infers it."""
    return (
        any(_names_agree(a, b, profile) for a in all_names(one)[:3] for b in all_names(other)[:3])
        or _tells_of(one, other)
        or _tells_of(other, one)
        or not _characters(one.synopsis).isdisjoint(_characters(other.synopsis))
    )


def _names_agree(one: str, other: str, profile: Profile) -> bool:
    (a_main, a), (b_main, b) = _outline(one), _outline(other)
    if not a_main or not b_main:
        return one == other
    for main, words in ((a_main, b), (b_main, a)):
        phrase, name = " ".join(main), " ".join(words)
        if f"{name} ".startswith(f"{phrase} ") or (not phrase.isascii() and len(phrase) > 2 and phrase in name):
            return True
        if (
            len(main) > 1 or english().familiarity(phrase) < Familiarity.EVERYDAY
        ) and f" {phrase} " in f" {name} ":
            return len(phrase) > 3
    if any(
        len(w) > 3 and not _is_english(w) and profile.count(stem(w)) <= _SERIES_SIZE
        for w in {*a} & {*b} & {a[0], b[0]}
    ):
        return True
    return any(_is_distinctive(pair, profile) for pair in set(pairwise(a)) & set(pairwise(b)))


def _is_distinctive(words: tuple[str, str], profile: Profile) -> bool:
    """Whether two words are unlikely to meet by chance, as `century boys` do and `high school` do not."""
    if any(word in STOP_WORDS or word in _PARTICLES or word.isdigit() for word in words):
        return False
    first, second = (profile.count(stem(word)) for word in words)
    return first * second / profile.titles < _SERIES_SIZE


@lru_cache(maxsize=2048)
def _outline(name: str) -> tuple[list[str], list[str]]:
    """The words of the main name and of the whole one."""
    said = {form: words for words, form in full_forms(name)}
    whole = said.get(Form.WHOLE, [])
    return said.get(Form.MAIN, whole), whole


def _tells_of(teller: Record, told: Record) -> bool:
    name = _SUBTITLE.split(told.title, maxsplit=1)[0].strip()
    if len(name) < 4 or (at := teller.synopsis.find(name)) < 0:
        return False
    before = teller.synopsis[max(0, at - 60) : at].lower()
    return bool(
        re.search(r"sequel|prequel|spin.?off|side.?stor|continu|events of|world of|based on", before)
    ) or (english().familiarity(name.lower()) == Familiarity.UNKNOWN and (" " in name or len(name) > 5))


@lru_cache(maxsize=2048)
def _characters(synopsis: str) -> frozenset[frozenset[str]]:
    """Full names, in either order, since a side story shares its cast."""
    pairs = ([word.lower() for word in pair] for pair in _FULL_NAME.findall(synopsis))
    return frozenset(
        frozenset(pair)
        for pair in pairs
        if Familiarity.EVERYDAY not in (known := [*map(english().familiarity, pair)]) and not all(known)
    )


def _is_english(word: str) -> bool:
    return english().familiarity(word) != Familiarity.UNKNOWN
