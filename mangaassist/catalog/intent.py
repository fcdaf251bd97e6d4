"""Decide what a message asks for, once its titles and genres are known."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import groupby

from mangaassist.catalog import phrases
from mangaassist.catalog.mentions import Mention
from mangaassist.catalog.record import Record
from mangaassist.catalog.text import terms, word_set
from mangaassist.catalog.tokens import Token
from mangaassist.catalog.wishes import GenreNames, Wish, is_negated

_TOPIC_WORDS = 3
"""More describing words than this tell a plot, in which a genre's name is only one more word."""


def _any_of(words: frozenset[str]) -> str:
    return "|".join(sorted(words))


def _pattern(*choices: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\w)(?:{'|'.join(choices)})(?!\w)")


# These read the message's outline: its words, with TITLE for each title and a comma for each pause.
_IT = "it|that|this|they|them|these|those"
_SUBJECT = f"(?:the )?(?:TITLE|{_IT})"
_COMPARISON = _pattern(
    rf"(?<!would )(?<!will )(?<!id )(?<!would i )(?<!will i )(?<!would you )(?<!do you )like {_SUBJECT}",
    r"TITLE (?:like (?!,|$)|style|ish|esque|type|clones?|but)\w*",
    r"similar\w*|simil\w+|akin|comparable|reminiscent|resembl\w+|remind\w*|alike|alternatives?|vein|vibes?",
    r"lines of|style of|spirit of|same \w+|close(?:st)? to|itch|void|hole|fans? of|based on|related to",
    r"(?<!happens )next(?! volume| chapter)|else|others?|another|after TITLE|now what|what now|follow up",
    r"recs?|rec+om+enda\w+|suggestions?|(?:something|anything)(?! about| on)|more(?! about| on| info\w*| details)",
    r"what (?:should|do|can|could|would) (?:i|you) (?:read|try|pick|rec\w+|suggest)|what to read",
)
_QUESTION = _pattern(
    _any_of(phrases.SHOP - word_set("complete")),
    rf"(?:about|abt|have|got|get|order|find|recommend|is|does|did|was|has|should i (?:read|try|start)) {_SUBJECT}",
    r"TITLE (?:about|abt|vol|volumes?|chapters?)|how (?:many|much|long)|who|happens|tell me",
    rf"(?:would|will) i (?:like|enjoy) {_SUBJECT}|(?:looking for|want|need|to (?:read|try|start)) TITLE",
)
_ABOUT_SHOWN = _pattern(
    rf"(?:is|was|does|did|are|do|has|will|s|whats|wrote|drew|buy|order|get|take|about|of) (?:{_IT})(?! going| all)",
    r"(?:that|this) one|which (?:one|is|has|would|should|do)|tell me more|how (?:many|much|long)",
    r"the (?:author|price|plot|ending|art)|it (?:\w+ )*details",
)
_SOMETHING_ELSE = _pattern(
    r"more(?! about)|another|else|others?|different|instead|similar|again|already|next(?! volume)",
    rf"like (?:{_IT})|(?:none|neither) of|not (?:{_IT})",
)
_ASKS = _pattern(
    _any_of(phrases.ASKING),
    r"(?:what|which|where)\w* (?:\w+ ){0,5}(?:read|reading|start|try|buy|sell|have|got|manga|series)",
    r"(?:what s|whats|what is|any|your|the) (?:good|hot|new|best|top|favou?rites?)|(?:give|find|get|hit) me",
    r"(?:good|great|best|top|new|some|any|a) (?:\w+ )?(?:manga|series|reads?|books?|titles?|comics?)",
    r"new to|worth reading|must reads?|to read|help me (?:choose|decide|find)|what read",
)
_DESCRIBES = _pattern(
    _any_of(phrases.PRODUCT | phrases.PRAISE | word_set("remember recall called into stock carry sell")),
    r"(?:you|u) (?:have|got)|got any|^(?:any|what about|how about)|by",
)
_PERSONAL = _pattern(
    r"i|im|ive|ill|my|me|we|you|your|youre|u|ur",
    r"^(?:what|whats|who|whos|how|hows|why|when|where|is|are|do|does|can|it s|its|that s|thats|have a)",
    rf"^(?:{_any_of(phrases.PLEASANTRY)}|good|nice|lovely|happy|great)",
)
_CLOSING = _pattern(
    r"(?:thanks|thank you|thx|ty|cheers)(?: \w+){0,3} for(?: \w+)+",
    r"(?:great|good|nice|awesome|perfect|love the|love your) (?:recs?|recommendations?|suggestions?|picks?|ideas?)(?= ,|$)",
    r"(?:nothing|dont need anything|dont want anything)(?: else| more)?(?= ,| for now| thanks|$)",
    r"(?:all i|what i) (?:need|needed|wanted|was looking for)|next time|need to go|(?:see|talk to) you \w+",
    r"(?:another|one more) question|(?:can|may) i ask(?: you)? something",
)
_ORDINALS = {
    "first": 0,
    "1st": 0,
    "second": 1,
    "2nd": 1,
    "middle": 1,
    "third": 2,
    "3rd": 2,
    "last": -1,
    "final": -1,
}
_NUMBERS = {"1": 0, "one": 0, "2": 1, "two": 1, "3": 2, "three": 2}


class Kind(Enum):
    NOTHING = auto()
    ABOUT = auto()
    """A question about the subjects."""
    RECOMMEND = auto()


@dataclass
class Intent:
    kind: Kind
    subjects: list[Record] = field(default_factory=list)
    """The titles asked about, or those that a recommendation should resemble."""
    rejected: list[Record] = field(default_factory=list)
    required: list[tuple[str, ...]] = field(default_factory=list)
    """Each title must have one genre of every group."""
    excluded: list[str] = field(default_factory=list)
    favoured: list[str] = field(default_factory=list)
    terms: list[str] = field(default_factory=list)
    tells_plot: bool = False


def understand(
    tokens: Sequence[Token],
    mentions: Sequence[Mention],
    genres: GenreNames,
    listed: Sequence[Record],
    latest: Sequence[Record],
) -> Intent:
    """`listed` is the last list of titles that the shopper saw, and `latest` the titles of the last reply."""
    pointed = _pointed_at(tokens, mentions, listed)
    mentions = sorted([*mentions, *pointed], key=lambda mention: mention.start)
    named = {at for mention in mentions for at in range(mention.start, mention.end)}
    wishes = genres.find(tokens, named)
    wished = {at for wish in wishes for at in range(wish.start, wish.end)}
    content = [at for at, token in enumerate(tokens) if not token.filler and at not in named | wished]
    outline = _CLOSING.sub("thanks", _outline(tokens, mentions))
    compares = bool(_COMPARISON.search(outline))

    if mentions and not compares and _is_question(outline, content):
        meant = mentions[0].records if len(mentions) == 1 else [mention.records[0] for mention in mentions]
        return Intent(Kind.ABOUT, list(meant))
    wants_more = bool(_SOMETHING_ELSE.search(outline))
    asks = bool(_ASKS.search(outline))
    if (
        not mentions
        and latest
        and _ABOUT_SHOWN.search(outline)
        and not wants_more
        and len(content) <= _TOPIC_WORDS
    ):
        if not any(
            token.word in phrases.ASKING - {"recommend", "pick"} or token.word in phrases.SERVICE
            for token in tokens
        ):
            return Intent(Kind.ABOUT, list(latest))
    if not mentions and _is_small_talk(
        outline, [tokens[at] for at in content], wishes, asks or (wants_more and bool(latest))
    ):
        return Intent(Kind.NOTHING)

    intent = Intent(Kind.RECOMMEND)
    for mention in mentions:
        unwanted = is_negated(tokens, mention.start, mention.end)
        (intent.rejected if unwanted else intent.subjects).append(mention.records[0])
    _add_wishes(intent, tokens, wishes, content)
    if content or any(wish.mood for wish in wishes):
        unwanted_words = {
            at for at in content if len(content) <= _TOPIC_WORDS and is_negated(tokens, at, at + 1)
        }
        unwanted_words.update(at for wish in wishes if wish.negated for at in range(wish.start, wish.end))
        # Beside a title, other words are mostly praise, unless they follow "but" or "with".
        turn = next((at for at, token in enumerate(tokens) if token.word in ("but", "with")), len(tokens))
        first = turn if intent.subjects else 0
        intent.terms = _terms(
            [t if at >= first and at not in named | unwanted_words else None for at, t in enumerate(tokens)]
        )
    intent.tells_plot = len(content) > _TOPIC_WORDS and not mentions and not wants_more
    names_genre = any(not wish.mood and not wish.negated for wish in wishes)
    refines = wants_more or (bool(wishes) and not names_genre)
    if (
        not mentions
        and refines
        and not intent.tells_plot
        and not re.search(r"different|none of|not th|instead", outline)
    ):
        intent.subjects = (
            list(latest) if (not content and not names_genre) or (compares and "like" in outline) else []
        )
    return intent


def _outline(tokens: Sequence[Token], mentions: Sequence[Mention]) -> str:
    words = [token.word for token in tokens]
    pauses = [token.pause and at > 0 for at, token in enumerate(tokens)]
    for mention in mentions:
        length = mention.end - mention.start
        words[mention.start : mention.end] = ["TITLE"] + [""] * (length - 1)
    said = (
        f", {word}" if pause else word
        for word, pause in zip(words, pauses, strict=True)
        if word.isascii() and word
    )
    return " ".join(said)


def _is_question(outline: str, content: Sequence[int]) -> bool:
    """Whether a title is asked about. Any other remark on it is taken as a wish for more of its kind."""
    words = set(outline.split())
    if re.search(r"favou?rite|fave?\b", outline) or words & phrases.DISLIKE:
        return False
    if _QUESTION.search(outline):
        return True
    if re.search(r"TITLE (?:is|was|s) |\b(?:i|im|ive|me|my) ", outline) or words & (
        phrases.PRAISE - {"like", "finished"}
    ):
        return False
    return (
        "finished TITLE" not in outline
        and not words & (phrases.NEGATION | {"recommend", "suggest"})
        and len(content) < 4
    )


def _is_small_talk(outline: str, content: Sequence[Token], wishes: Sequence[Wish], asks: bool) -> bool:
    service = sum(token.word in phrases.SERVICE for token in content)
    if service and (service == len(content) or (_PERSONAL.search(outline) and not _DESCRIBES.search(outline))):
        return not any(not wish.mood for wish in wishes) or not asks
    if asks:
        return False
    if not content:
        # "no romance" is a wish, and "you are funny" is not.
        return (
            not wishes
            or (all(wish.mood for wish in wishes)
            and bool(re.search(r"\b(you|youre|that|thats|lol|haha)\b", outline)))
        )
    if _DESCRIBES.search(outline):
        return False
    return bool(_PERSONAL.search(outline)) and len(content) < 6


def _add_wishes(
    intent: Intent, tokens: Sequence[Token], wishes: Sequence[Wish], content: Sequence[int]
) -> None:
    plot = len(content) > _TOPIC_WORDS and not intent.subjects
    alternatives = False
    for wish in wishes:
        if wish.negated:
            intent.excluded += (
                wish.genres if not plot or wish.start > content[-1] or wish.end <= content[0] else ()
            )
        elif plot or (wish.mood and content and not intent.subjects and wish.end == content[0]):
            intent.favoured += wish.genres
        elif wish.mood:
            intent.required.append(wish.genres)
            intent.favoured += wish.genres
            intent.excluded += phrases.OPPOSED.get(wish.genres, ())
        elif alternatives and intent.required:
            intent.required[-1] += wish.genres
        else:
            intent.required += [(genre,) for genre in wish.genres]
        alternatives = wish.end < len(tokens) and tokens[wish.end].word == "or"
    named = {group[0] for group in intent.required if len(group) == 1}
    negated = {genre for wish in wishes if wish.negated and not wish.mood for genre in wish.genres}
    intent.excluded = [genre for genre in intent.excluded if genre in negated or genre not in named]


def _terms(tokens: Sequence[Token | None]) -> list[str]:
    kept = [token if token and token.word not in phrases.UNSEARCHED else None for token in tokens]
    english = " ".join(token.word for token in kept if token and token.word.isascii())
    # Japanese is searched by pairs of characters, so its words are joined up again.
    runs = groupby(kept, key=lambda token: bool(token and token.japanese and not token.filler))
    japanese = " ".join("".join(token.text for token in run if token) for wanted, run in runs if wanted)
    return list(dict.fromkeys(terms(f"{english} {japanese}")))


def _pointed_at(
    tokens: Sequence[Token], mentions: Sequence[Mention], listed: Sequence[Record]
) -> list[Mention]:
    """Titles named by their place in the last list: "the second one", "number 2"."""
    pointed = []
    named = {at for mention in mentions for at in range(mention.start, mention.end)}
    words = ["", *(token.word for token in tokens), ""]
    for at, token in enumerate(tokens):
        before, after = words[at], words[at + 2]
        closed = (
            not after or tokens[at + 1].pause or (tokens[at + 1].filler and after not in ("volume", "chapter"))
        )
        start, end = at, at + 1
        if (
            token.word in _ORDINALS
            and closed
            and (before in ("the", "that", "your", "and", "or") or after == "one" or token.japanese)
        ):
            places = [0, 1] if (token.word, after) == ("first", "two") else [_ORDINALS[token.word]]
            start -= before in ("the", "that", "your")
            end += after in (
                "one",
                "two",
                "title",
                "manga",
                "pick",
                "book",
                "series",
                "suggestion",
                "recommendation",
            )
        elif token.word in _NUMBERS and (
            (before in ("number", "no", "option", "pick")
            and token.word != "one")
            or before == "number"
            or (token.word.isdigit()
            and before in ("like", "about", "is")
            and closed)
        ):
            places = [_NUMBERS[token.word]]
            start -= before in ("number", "no", "option")
        else:
            continue
        if at not in named:
            pointed += [
                Mention(start, end, (listed[place],)) for place in places if listed and place < len(listed)
            ]
    return pointed
