"""The genres and moods that a message asks for or rules out."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from rapidfuzz import process
from rapidfuzz.distance import OSA

from mangaassist.catalog.english import Familiarity, english
from mangaassist.catalog.genres import SPELLINGS
from mangaassist.catalog.phrases import COMPOUND_GENRES, MOODS, NEGATION
from mangaassist.catalog.text import stem, word_set
from mangaassist.catalog.tokens import Token

_LONGEST_NAME = 4
_ENDS_NEGATION = word_set(
    "but just only instead rather want give show prefer maybe how something need looking"
)
_STILL_NEGATED = word_set("or nor and any")
_NEGATED_AFTERWARDS = (
    *("free", "isnt", "is not", "arent", "are not", "s not", "bores", "is boring", "is a no", "sucks"),
    *("is out", "is off", "excluded", "not so much", "doesnt interest"),
)
_NEGATED_BEFORE = (
    *(
        "anything but",
        "everything but",
        "other than",
        "instead of",
        "rather than",
        "apart from",
        "aside from",
    ),
    *("free of", "free from", "leave out", "hold the", "away from", "clear of", "w o", "enough of", "enough"),
    *(
        "light on",
        "easy on",
        "done with",
        "bored of",
        "bored with",
        "spare me",
        "devoid of",
        "lacks",
        "drop the",
    ),
)
_NOT_NEGATION = (
    *(
        "dont mind",
        "not only",
        "not just",
        "why not",
        "not sure",
        "dont know",
        "cant get enough",
        "cant decide",
    ),
    *(
        "cant remember",
        "dont remember",
        "nothing but",
        "nothing beats",
        "never read",
        "never tried",
        "dont you",
    ),
    *("cant wait", "cant find", "cant recall", "dont recall", "no idea", "cant stop"),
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
                negated = is_negated(tokens, at, end, wishes[-1] if wishes else None)
                wishes.append(Wish(at, end, genres, mood, negated))
            at = end
        return wishes

    def _match(self, words: Sequence[str], at: int) -> tuple[int, tuple[str, ...], bool]:
        for end in range(min(at + _LONGEST_NAME, len(words)), at, -1):
            name = "".join(words[at:end])
            if genres := self._names.get(name) or (len(name) > 4 and self._names.get(name.removesuffix("s"))):
                return end, genres, False
            if name in MOODS:
                return end, MOODS[name], True
        word = words[at]
        if len(word) > 4 and word.islower() and english().familiarity(word) == Familiarity.UNKNOWN:
            typo = process.extractOne(word, self._long_names, scorer=OSA.distance, score_cutoff=1)
            if typo or stem(word) in self._names:
                return at + 1, self._names[typo[0] if typo else stem(word)], False
        return at + 1, (), False


def is_negated(tokens: Sequence[Token], start: int, end: int, earlier: Wish | None = None) -> bool:
    """Whether the words from `start` to `end` are something that the shopper does not want."""
    following = [
        token
        for token in tokens[end : end + 6]
        if not (token.japanese and token.text == token.word and token.filler)
    ]
    after = " ".join(token.word for token in following if token.word != "manga")
    if (
        following
        and not following[0].pause
        and f"{after} ".startswith(tuple(f"{p} " for p in _NEGATED_AFTERWARDS))
    ):
        return not after.startswith(("free of", "free from"))
    first = start
    while not tokens[first].pause and tokens[first - 1].filler and not (earlier and earlier.end == first):
        first -= 1
    before = [token.word for token in tokens[first:start]]
    if earlier and earlier.end == first and earlier.negated and not tokens[first].stop:
        # "no gore, horror or drama" goes on; "no gore, comedy please" and "no gore but comedy" do not.
        in_list = after.startswith(("or ", "nor ", "and ")) or (bool(following) and following[0].pause)
        if set(before) <= _STILL_NEGATED and (before or not tokens[first].pause or in_list):
            return not tokens[start].japanese
    said = f" {' '.join(before)} "
    for phrase in _NOT_NEGATION:
        said = said.replace(f" {phrase} ", " ")
    for phrase in _NEGATED_BEFORE:
        said = said.replace(f" {phrase} ", " no ")
    negated = False
    for word in (
        said.replace("dont want", "no").replace("not want", "no").replace("not looking", "no").split()
    ):
        negated = word in NEGATION or (negated and word not in _ENDS_NEGATION)
    return negated
