"""The genres and moods that a message asks for or rules out."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from rapidfuzz import process
from rapidfuzz.distance import OSA

from mangaassist.catalog.genres import SPELLINGS
from mangaassist.catalog.language.english import Familiarity, english
from mangaassist.catalog.language.phrases import COMPOUND_GENRES, MOODS, NEGATION
from mangaassist.catalog.language.text import stem, word_set
from mangaassist.catalog.language.tokens import Token

_LONGEST_NAME = 4
_ENDS_NEGATION = word_set(
    "but just only instead rather want give show prefer maybe how something need looking"
)
_NOT_A_MOOD_BEFORE = (["on"], ["novel"], ["novels"], ["to"], ["birthday"])
_STILL_NEGATED = word_set("or nor and any a an the")
_NEGATED_AFTERWARDS = tuple(
    f"{phrase} "
    for phrase in re.split(
        r",\s+",
        """free, isnt, is not, arent, are not, s not, bores, is boring, is a no, sucks, is out, is off,
        excluded, out, stuff out, is banned, not so much, doesnt interest""",
    )
)
_NEGATING_PHRASE = re.compile(
    r"\b((any|every)thing but|(other|rather) than|instead of|(apart|aside|away|free) from|w o|spare me"
    r"|(free|clear|devoid|bored|enough) of|leave out|(hold|drop|lose|cut) the|(light|easy|low) on|lacks"
    r"|(done|bored) with|had enough|steers? clear"
    r"|(dont|not|didnt) (really )?(want|need|looking|prefer|give|show))\b"
)
_HARMLESS_PHRASE = re.compile(
    r"\b((dont|wouldnt|not) (mind|know|remember|recall|you)|not (only|just|sure)|why not|no idea"
    r"|cant (get enough( of)?|decide|remember|recall|wait|find|stop)"
    r"|nothing (but|beats)|never (read|tried))\b"
)


@dataclass(frozen=True, slots=True)
class Wish:
    start: int
    end: int
    genres: tuple[str, ...]
    mood: bool
    """A mood is met by any one of its genres, and otherwise all are meant."""
    negated: bool


class GenreNames:
    """The names under which a catalog's genres are asked for."""

    def __init__(self, genres: Collection[str]) -> None:
        own = {key.replace("-", ""): (key,) for key in genres}
        named = {name: (key,) for name, key in SPELLINGS.items() if key in genres}
        compound = {
            name: keys for name, keys in COMPOUND_GENRES.items() if all(key in genres for key in keys)
        }
        self._names = compound | named | own
        self._long_names = [name for name in self._names if len(name) > 5]

    def find(self, tokens: Sequence[Token], skip: Collection[int] = ()) -> list[Wish]:
        """`skip` holds the positions of words that are part of a title."""
        words = ["TITLE" if at in skip else token.word.replace("-", "") for at, token in enumerate(tokens)]
        wishes: list[Wish] = []
        at = 0
        while at < len(tokens):
            end, genres, mood = self._match(words, at)
            if genres:
                negated = is_negated(tokens, at, end, wishes[-1] if wishes else None, reach=2)
                wishes.append(Wish(at, end, genres, mood, negated))
            at = end
        return wishes

    def _match(self, words: Sequence[str], at: int) -> tuple[int, tuple[str, ...], bool]:
        for end in range(min(at + _LONGEST_NAME, len(words)), at, -1):
            name = "".join(words[at:end])
            if genres := self._names.get(name) or (len(name) > 4 and self._names.get(name.removesuffix("s"))):
                return end, genres, False
            if name in MOODS and words[end : end + 1] not in _NOT_A_MOOD_BEFORE:
                return end, MOODS[name], True
        word = words[at]
        if len(word) > 4 and word.islower() and english().familiarity(word) == Familiarity.UNKNOWN:
            typo = process.extractOne(word, self._long_names, scorer=OSA.distance, score_cutoff=1)
            if typo or stem(word) in self._names:
                return at + 1, self._names[typo[0] if typo else stem(word)], False
        return at + 1, (), False


def is_negated(
    tokens: Sequence[Token], start: int, end: int, earlier: Wish | None = None, reach: int = 0
) -> bool:
    """Whether the words from `start` to `end` are something that the shopper does not want.

    `reach` is how many describing words may stand between them and the "not".
    """
    after = _words_after(tokens, end)
    if after.startswith(_NEGATED_AFTERWARDS) and not after.startswith(("free of ", "free from ")):
        return True
    if after == "no " or after.startswith(("no , ", "no thanks ", "no please ")):
        return True
    first = start
    while not tokens[first].pause and not (earlier and earlier.end == first):
        reach -= not tokens[first - 1].filler
        if reach < 0:
            break
        first -= 1
    before = [token.word for token in tokens[first:start]]
    if earlier and earlier.end == first and earlier.negated and not tokens[first].stop:
        # "no gore, horror or drama" goes on; "no gore, comedy please" and "no gore but comedy" do not.
        in_list = bool(before) or not tokens[first].pause or after.startswith(("or ", "nor ", ", "))
        if set(before) <= _STILL_NEGATED and in_list and not tokens[start].japanese:
            return True
    if before[-1:] == ["too"]:
        return True
    said = _NEGATING_PHRASE.sub("no", _HARMLESS_PHRASE.sub("", " ".join(before)))
    negated = False
    for word in said.split():
        negated = word in NEGATION or (negated and word not in _ENDS_NEGATION)
    return negated


def _words_after(tokens: Sequence[Token], end: int) -> str:
    """Without Japanese particles and "manga", and with a comma for a pause."""
    words = (
        f", {token.word} " if token.pause else f"{token.word} "
        for token in tokens[end : end + 6]
        if token.word != "manga" and (token.glossed or not (token.japanese and token.filler))
    )
    return "".join(words)
