"""Find the titles that a message names.

OpenSearch offers titles whose names resemble some of the message's words. What is decided here is whether
the words are meant as a name: "is Monster any good" names a title, and "a story about a monster" does not.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA

from mangaassist.catalog.english import Familiarity, english
from mangaassist.catalog.names import Form, all_names, forms
from mangaassist.catalog.phrases import DISLIKE, PRAISE, PRODUCT, SHOP
from mangaassist.catalog.record import Record
from mangaassist.catalog.text import STOP_WORDS, loose_key, word_set
from mangaassist.catalog.tokens import Token

_SHORT_SPAN = 6
_LONGEST_SPAN = 45
_CLOSE_ENOUGH = 0.78
_MOST_SPANS = 400
_COMPARES = word_set("like to as than loved liked enjoyed adored finished reread binged read reading")
_INTRODUCES = (
    PRAISE
    | DISLIKE
    | SHOP
    | _COMPARES
    | word_set(
        "about abt is was does did has have got get s whats hows of in on with after for called named and or any into "
        "recommend start try order want find"
    )
)
_FOLLOWS = SHOP | word_set(
    """is was has had does did about abt any good in and but or so by ok okay a too for please pls fan fans vol
    volume volumes what which that then s like vibes vibe style ish esque available finished end ending yet
    recently yesterday today last now though if at to anything something more recommend i next similar"""
)
_DETERMINERS = word_set("a an some my his her their our your this that these those every no very")
_PRONOUNS = word_set("it that this them these those you me one ones something anything")
_TOPIC_OF = PRODUCT | word_set("something anything stuff")


@dataclass(frozen=True, slots=True)
class Mention:
    start: int
    end: int
    records: tuple[Record, ...]
    """The titles that the words could mean, likeliest first."""


class Spans:
    """The runs of a message's words that could be a title's name."""

    def __init__(self, tokens: Sequence[Token], genre_words: Collection[int]) -> None:
        self._tokens = tokens
        self._genre_words = genre_words
        self._content = [not token.filler and at not in genre_words for at, token in enumerate(tokens)]
        self._familiarity = [self._how_familiar(at) for at in range(len(tokens))]
        self._places: dict[str, list[tuple[int, int]]] = {}
        spans = (
            (start, start + length)
            for length in range(1, min(len(tokens), _LONGEST_SPAN) + 1)
            for start in range(len(tokens) - length + 1)
        )
        for start, end in spans:
            if len(self._places) < _MOST_SPANS and self._is_possible(start, end):
                key = "".join(token.key for token in tokens[start:end])
                self._places.setdefault(key, []).append((start, end))

    def keys(self) -> list[str]:
        """What to look up exactly."""
        return list({loose_key(key): None for key in self._places if key})

    def spelling(self) -> str:
        """What to look up by resemblance: the unusual stretches of the message, without the chat around."""
        stretches: list[list[int]] = []
        for at, token in enumerate(self._tokens):
            if self._content[at] or token.marked or (token.japanese and token.word == token.text):
                if stretches and at - stretches[-1][-1] <= 3:
                    stretches[-1].append(at)
                else:
                    stretches.append([at])
        odd = (
            run
            for run in stretches
            if len(run) <= 4 or any(self._tokens[at].marked or not self._familiarity[at] for at in run)
        )
        keys = ("".join(token.key for token in self._tokens[run[0] : run[-1] + 1]) for run in odd)
        return " ".join(f"_{key[:40]}_" for key in keys)[:64]

    def mentions(self, candidates: Sequence[Record]) -> list[Mention]:
        """`candidates` come likeliest first, which settles ties."""
        named = [
            (r, key, form)
            for r in candidates
            for name in all_names(r)[:8]
            for key, form in forms(name).items()
        ]
        if not named or not self._places:
            return []
        keys = list(self._places)
        closeness = process.cdist(
            [key for _, key, _ in named], keys, scorer=OSA.normalized_similarity, score_cutoff=0.7
        )
        scored = []
        for row, column in np.argwhere(closeness).tolist():
            (record, name, (form, share)), key = named[row], keys[column]
            close = float(closeness[row, column])
            if close < 1 and loose_key(name) == loose_key(key):
                close = max(close, 0.95)
            for start, end in self._places[key] if close >= _CLOSE_ENOUGH else ():
                if self._is_meant(start, end, form, share, close):
                    weight = min(len(key), len(name)) * close**3 * (0.8, 0.99, 1.0)[form]
                    scored.append((weight, start, end, record))
        found: dict[tuple[int, int], dict[str, Record]] = {}
        for _, start, end, record in sorted(scored, key=lambda match: -match[0]):
            overlapped = [span for span in found if start < span[1] and span[0] < end]
            if overlapped in ([], [(start, end)]):
                found.setdefault((start, end), {}).setdefault(record.id, record)
        return [Mention(start, end, tuple(found[start, end].values())) for start, end in sorted(found)]

    def _how_familiar(self, at: int) -> Familiarity:
        token = self._tokens[at]
        if not self._content[at] or (token.japanese and token.word != token.text):
            return Familiarity.EVERYDAY
        if token.japanese or len(token.word) < 3 or token.word.isdigit():
            return Familiarity.UNCOMMON
        return english().familiarity(token.word)

    def _is_possible(self, start: int, end: int) -> bool:
        span = self._tokens[start:end]
        if len(span) > _SHORT_SPAN:
            inside = self._content[start - 1] if start and not span[0].pause else False
            cut = end < len(self._tokens) and self._content[end] and not self._tokens[end].pause
            if (inside or cut) and not span[0].marked and not span[0].japanese:
                return False
        if any(self._content[start:end]) or span[0].marked or (span[0].japanese and len(span) > 2):
            return True
        # Some titles are all filler, such as Another, Say Hello or Love So Life.
        return not all(t.word in STOP_WORDS or t.word in _PRONOUNS for t in span) and self._is_framed(
            start, end
        )

    def _is_meant(self, start: int, end: int, form: Form, share: float, close: float) -> bool:
        span = self._tokens[start:end]
        familiarity = min(self._familiarity[start:end])
        words = sum(self._content[start:end])
        others = self._other_words(start, end)
        framed = self._is_framed(start, end)
        exact, whole = close == 1, form != Form.PART
        if any(token.japanese for token in span):
            return self._is_meant_in_japanese(start, end, whole, close)
        if not exact and ((span[0].filler and not span[0].marked) or (span[-1].filler and not span[-1].marked)):
            # A typing mistake must not swallow the next word, as "naruto is" would for "narutos".
            if close < 0.88:
                return False
        marked = (span[0].marked or (span[0].stop and span[-1].marked)) and not self._continues_name(start, end)
        if familiarity == Familiarity.UNKNOWN:
            if whole and close >= 0.9:
                return others <= 3 or marked or framed or len(span) > 1
            return (others == 0 or (framed and others <= 2) or (marked and exact)) and (
                exact or whole or close > 0.82
            )
        if not exact:
            # Every word is spelled right, so only a long name that nearly fits is taken for a slip.
            return (
                whole and len(span) > 1 and words > 0 and close >= 0.85 and (marked or (framed and not others))
            )
        if not whole:
            enough = (words > 1 and share >= 0.3) or (len(span) > 1 and share >= 0.5 and words)
            odd = familiarity == Familiarity.UNCOMMON and (marked or self._word_before(start) in _COMPARES)
            return bool((enough and (marked or (framed and not others))) or (odd and framed and not others))
        if marked:
            return self._word_before(start) not in ("a", "an") or (len(span) > 1 and words > 0)
        if not words:
            said = [token.word for token in span]
            is_genre = all(at in self._genre_words or self._tokens[at].filler for at in range(start, end))
            compared = self._word_before(start) in _COMPARES - {"to", "as", "like", "read", "reading"}
            return (
                framed
                and not others
                and (
                    (len(said) > 2
                    and is_genre
                    and self._word_before(start) != "")
                    or (compared
                    and start not in self._genre_words
                    and said[0] not in PRODUCT)
                )
            )
        compared = self._word_before(start) in _COMPARES
        if len(span) > 1 or familiarity == Familiarity.UNCOMMON:
            return words >= 3 or (framed and (others <= 1 or compared or (span[0].pause and others <= 3)))
        return framed and (not others or (compared and self._word_before(start) not in ("to", "as", "like")))

    def _is_meant_in_japanese(self, start: int, end: int, whole: bool, close: float) -> bool:
        """Japanese has no spaces or capitals, so a name must be long, or be all that the message describes."""
        span = self._tokens[start:end]
        length = sum(len(token.text) for token in span)
        plain = [token for token in span if token.word == token.text]
        content = any(self._content[start:end])
        cut = (start > 0 and self._content[start - 1]) or (end < len(self._tokens) and self._content[end])
        alone = not any(self._content[:start]) and not any(self._content[end:])
        if span[0].marked:
            return whole or alone
        if (not plain and len(span) == 1) or (not content and (len(plain) < 3 or not whole)):
            return False
        if close == 1 and whole:
            return (length >= 4 and content) or alone or (length >= 3 and content and not cut)
        return alone and content and length >= 4 and (close == 1 or (whole and close > 0.82))

    def _is_framed(self, start: int, end: int) -> bool:
        """Whether the words stand where a name would."""
        before, after = self._word_before(start), self._word_after(end)
        if before == "the":
            # "the Monster manga" is a name, and "the monster" is not.
            named = after in PRODUCT or end - start > 1 or self._familiarity[start] < Familiarity.EVERYDAY
            before = self._word_before(start - 1) if named else before
            after = "" if after in PRODUCT else after
        elif after in PRODUCT and (end - start > 1 or self._familiarity[start] < Familiarity.EVERYDAY):
            after = ""
        if (
            before in ("about", "with", "in", "on")
            and start > 1
            and self._tokens[start - 2].word in _TOPIC_OF
        ):
            return end - start > 2 or not min(self._familiarity[start:end])  # "a manga about revenge"
        if before in _DETERMINERS and after not in ("fan", "lover"):
            return False
        opens = not before or before in _INTRODUCES or after in ("fan", "lover")
        if end - start > 1 or self._familiarity[start] < Familiarity.EVERYDAY:
            return (opens or self._tokens[start - 1].filler) and (
                not after or self._tokens[end].filler or not before or end in self._genre_words
            )
        return opens and (not after or after in _FOLLOWS)

    def _continues_name(self, start: int, end: int) -> bool:
        """Whether capitals run on beyond the span, as in a title that the catalog lacks."""
        before = (
            start > 0
            and not self._tokens[start].pause
            and self._tokens[start - 1].marked
            and self._content[start - 1]
        )
        return before or (bool(self._word_after(end)) and self._tokens[end].marked and self._content[end])

    def _other_words(self, start: int, end: int) -> int:
        """How many words of the span's clause describe something else."""
        first, last = start, end
        while not self._tokens[first].pause:
            first -= 1
        while last < len(self._tokens) and not self._tokens[last].pause:
            last += 1
        return sum(self._content[first:start]) + sum(self._content[end:last])

    def _word_before(self, start: int) -> str:
        return "" if self._tokens[start].pause else self._tokens[start - 1].word

    def _word_after(self, end: int) -> str:
        return "" if end == len(self._tokens) or self._tokens[end].pause else self._tokens[end].word
