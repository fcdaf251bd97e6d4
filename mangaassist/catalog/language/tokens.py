"""Split a message into words."""

import re
from dataclasses import dataclass

from mangaassist.catalog.genres import SPELLINGS
from mangaassist.catalog.language.phrases import FILLER, JAPANESE_PHRASES, JAPANESE_TOPICS
from mangaassist.catalog.language.text import HIRAGANA, JAPANESE, KANJI, KATAKANA, WORD, name_key, unaccented

MAX_TOKENS = 80
"""Of a longer message, the start and the end are read: that is where people say what they want."""

_GLOSSES = JAPANESE_PHRASES | JAPANESE_TOPICS | {w: key for w, key in SPELLINGS.items() if not w.isascii()}
_PHRASE = "|".join(sorted(_GLOSSES, key=len, reverse=True))
_INSIDE_WORD = f"(?<=[{KATAKANA}])[{KATAKANA}]{{1,2}}(?![{KATAKANA}])"
_TOKEN = re.compile(
    f"(?P<glossed>{_PHRASE})(?!{_INSIDE_WORD})|(?P<kana>[{HIRAGANA}][ぁぃぅぇぉゃゅょ]?)"
    f"|[{KANJI}]|[{KATAKANA}]+|{WORD}|&"
)
_JAPANESE = re.compile(f"[{JAPANESE}]")
_PAUSE = re.compile(r"[,;:()、—–\n]|\s-|[.!?。]")
_STOP = re.compile(r"[.!?。\n]")
_QUOTED = re.compile(r'"[^"]{1,200}"|“[^”]{1,200}”|[「『][^」』]{1,200}[」』]|\*[^*]{1,200}\*')
_SINGLE_QUOTED = re.compile(r"(?<!\w)['‘]([^'‘’]{1,200})['’](?!\w)")


@dataclass(frozen=True, slots=True)
class Token:
    word: str
    """In lower case. For a known Japanese phrase, the English word that does its job."""
    text: str
    key: str
    marked: bool
    """Quoted, or capitalised where grammar does not ask for it."""
    pause: bool
    """Whether a clause starts here."""
    stop: bool
    """Whether a sentence starts here."""
    filler: bool
    japanese: bool

    @property
    def glossed(self) -> bool:
        return self.japanese and self.word != self.text


def tokenize(message: str) -> list[Token]:
    text = unaccented(_SINGLE_QUOTED.sub(r'"\1"', message[:16_000]))
    quotes = [quote.span() for quote in _QUOTED.finditer(text)]
    matches = list(_TOKEN.finditer(text))
    if len(matches) > MAX_TOKENS:
        matches = matches[: MAX_TOKENS // 2] + matches[-MAX_TOKENS // 2 :]
    capitals_tell = any(match[0].islower() for match in matches)
    tokens: list[Token] = []
    end = 0
    for match in matches:
        gap, end = text[end : match.start()], match.end()
        said = "and" if match[0] == "&" else match[0][:60]
        word = _GLOSSES[said] if match["glossed"] else said.lower()
        stop = not tokens or bool(_STOP.search(gap))
        capital = (
            capitals_tell and said[0].isupper() and not stop and word not in ("i", "im", "ive", "id", "ill")
        )
        tokens.append(
            Token(
                word=word,
                text=said,
                key=name_key(said),
                marked=capital or any(first < match.start() < last for first, last in quotes),
                pause=stop or bool(_PAUSE.search(gap)),
                stop=stop,
                filler=word in FILLER or bool(match["kana"]) or (word.isdigit() and len(word) < 3),
                japanese=bool(_JAPANESE.search(said)),
            )
        )
    return tokens
