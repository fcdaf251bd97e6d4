"""Text as the index holds it. It is analysed here, so that every OpenSearch ranks alike without plugins."""

import re
import unicodedata
from functools import lru_cache

import Stemmer

from mangaassist.catalog.folding import plain_letters

KANJI = "\u3400-\u9fff々"
HIRAGANA = "\u3041-\u3096"
KATAKANA = "\u30a1-\u30faー"
JAPANESE = KANJI + HIRAGANA + KATAKANA
WORD = rf"[^\W_{JAPANESE}]+"


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


STOP_WORDS = word_set(
    """a about after again all also although am an and any are as at be because been before being both but
    by can could did do does doing during each either even ever every for from had has have having he her
    here hers herself him himself his how however i if in into is it its itself just me more most much must
    my myself no nor not now of off on once only onto or other our out over own s she should so some such
    than that the their them themselves then there these they this those though through to too under until
    up upon us very was we were what when where whether which while who whom whose why will with would yet
    you your cant didnt doesnt dont isnt wont im ive id"""
)

_APOSTROPHE = re.compile(r"['’`](?!s\b)")
_WORD = re.compile(WORD)
_JAPANESE_RUN = re.compile(f"[{KANJI}]+|[{KATAKANA}]{{2,}}")
_CREDIT = re.compile(r"[(\[](?:source:|written by|from )[^)\]]{0,80}[)\]]")
_BRITISH = re.compile(r"(?<=...[lnrgtm])is(?=(e[sd]?|ing|ation)$)")
_STEMMER = Stemmer.Stemmer("english", 0)


def unaccented(text: str) -> str:
    return _APOSTROPHE.sub("", plain_letters(text))


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    return str(_STEMMER.stemWord(_BRITISH.sub("iz", word[:40])))


def terms(text: str) -> list[str]:
    """English stems, and for Japanese each kanji and each pair of neighbouring characters."""
    text = _CREDIT.sub(" ", unaccented(text).lower())
    found = [stem(word) for word in _WORD.findall(text) if word not in STOP_WORDS]
    for run in () if text.isascii() else _JAPANESE_RUN.findall(text):
        found += [run[at : at + 2] for at in range(len(run) - 1)]
        if run[0] > "ー" or run[0] == "々":
            found += run
    return found


def _romaji() -> dict[int, str]:
    hepburn = {"si": "shi", "ti": "chi", "tu": "tsu", "hu": "fu", "zi": "ji", "di": "ji", "du": "zu"}
    table = {ord("ー"): ""}
    for code in (*range(0x3041, 0x3097), *range(0x30A1, 0x30FB)):
        *kind, sound = unicodedata.name(chr(code)).lower().split()
        table[code] = f"~{sound}" if "small" in kind else hepburn.get(sound, sound)
    return table


_ROMAJI = _romaji()
_SMALL_KANA = re.compile(r"~tu|(?<=[sc]h)i~y|(?<=j)i~y|[aiueo]?~(?!tu)")
_NOT_IN_KEY = re.compile(r"[\W_]")
_LONG_SOUND = re.compile(r"(?<=o)[ou]+|(?<=([a-z]))\1+|w(?=o)")


def name_key(name: str) -> str:
    """A name without spacing, case or script: `One-Piece` is `onepiece`, and `ナルト` is `naruto`."""
    key = _NOT_IN_KEY.sub("", unaccented(name).lower())
    return key if key.isascii() else _SMALL_KANA.sub("", key.translate(_ROMAJI))


def loose_key(key: str) -> str:
    """One key for the ways of writing long sounds: `toukyou`, `tookyoo` and `tokyo`."""
    return _LONG_SOUND.sub("", key)
