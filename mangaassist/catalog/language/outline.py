"""What the shape of a message says: its words, with TITLE for each title and a comma for each pause."""

import re
from collections.abc import Iterable, Sequence

from mangaassist.catalog.language import phrases
from mangaassist.catalog.language.mentions import Mention
from mangaassist.catalog.language.tokens import Token


def _pattern(*choices: str | Iterable[str]) -> re.Pattern[str]:
    """Any of the choices as whole words. A choice is an expression or a set of words."""
    either = "|".join(choice if isinstance(choice, str) else "|".join(sorted(choice)) for choice in choices)
    return re.compile(rf"(?<!\w)(?:{either})(?!\w)")


_IT = "(?:it|that|this|they|them|these|those)"
_SUBJECT = f"(?:the )?(?:TITLE|{_IT})"
_CLAUSE = "(?:^|(?<=, ))"
_END = "(?= ,|$)"

_QUESTIONS_TITLE = _pattern(
    rf"{_CLAUSE}(?:is|does|did|was|has|how \w+ is) (?:the )?TITLE",
    rf"(?:would|will|do) (?:i|you|he|she|my \w+) (?:like|enjoy) {_SUBJECT}",
    r"(?:would|id) like (?:to \w+ )?TITLE|TITLE (?:or|vs|versus) TITLE(?= ,|$)(?<!like TITLE or TITLE)",
)
_COMPARES = _pattern(
    rf"like {_SUBJECT}|TITLE (?:like (?!,)\w+|style|ish|esque|type|clones?|but)",
    r"simil\w+|akin|comparable|compares?|reminiscent|resembl\w+|remind\w*|alike|alternatives?|vein|vibes?",
    r"(?:lines|style|spirit|fans?|mou?ld) of|same \w+|close(?:st)? to|based on|related to|as \w+ as",
    r"itch|void|hole|replace\w*|substitutes?|also (?:like|love|enjoy|read|bought)\w*|follow up",
    r"(?<!happens )next(?! volume| chapter)|else|others?|another|after TITLE|now what|what now|from here",
    r"recs?|rec+om+enda\w+|suggestions?|ideas|(?:something|anything)(?! about| on)",
    r"more(?! about| on| info\w*| details| volumes| chapters)",
    r"what (?:\w+ )?(?:should|do|can|could|would) \w+ (?:read|try|pick|get|buy|rec\w+|suggest)|what to read",
)
_QUESTIONS = _pattern(
    phrases.SHOP - {"complete"},
    rf"(?<!thinking )(?<!crazy )(?:about|abt|have|got|get|order|find|recommend|is|does|did|was) {_SUBJECT}",
    rf"{_IT} about|(?:if|whether|(?:think|heard) of) TITLE|TITLE (?:\w+ )*or not",
    r"TITLE (?:about|abt|vol|volumes?|chapters?)|how (?:many|much|long)|happens|tell me|premise",
    r"(?:looking for|want|need|(?:to|should i) (?:read|try|start)) TITLE",
    rf"{_CLAUSE}(?:who|when|is|are|does|would|will|can|could|should)",
)
_PRAISES = _pattern(phrases.PRAISE - {"like", "finished"}, r"(?:finished|like) TITLE|TITLE (?:is|was|s)")
_SETTLED_TASTE = _pattern(phrases.DISLIKE, r"favou?rites?|faves?|favs?|best \w+ (?:i|ive|ever)")
_FIRST_PERSON = _pattern("i|im|ive|ill|id|me|my|we")
_QUESTIONS_SHOWN = _pattern(
    rf"(?:is|was|does|did|are|do|has|will|s|whats|wrote|drew|buy|order|get|take|about|of) {_IT}",
    r"(?:that|this) one|which (?:one|is|has|would|should|do)|tell me more|how (?:many|much|long)",
    r"the (?:author|price|plot|ending|art|story)|it (?:\w+ )*(?:details|stock)|why",
)
_RECALLS = _pattern(
    r"(?:what|which|why)(?: \w+)? did you|you just (?:said|mentioned|rec\w+|suggested)$|remind me what"
)
_WANTS_OTHERS = _pattern(
    r"(?<!tell me )more(?! about| details| info)|another|else|others?|similar|again|already",
    rf"next(?! volume)|like {_IT}|keep (?:going|them coming|em coming)|shorter|longer|newer|older",
    rf"(?:ive|i have|i) (?:read|own|seen) (?:all (?:of )?)?(?:{_IT}|all)",
)
_REJECTS = _pattern(rf"different|instead|(?:none|neither) of|(?:not|(?:dont|didnt) like|hate|hated) {_IT}")
_ASKS = _pattern(
    phrases.ASKING,
    r"(?:what|which|where)\w* (?:\w+ ){0,5}(?:read|reading|start|begin|try|buy|sell|have|got|manga|series)",
    r"(?:what s|whats|what is|any|your|the) (?:good|hot|new|best|top|favou?rites?)|(?:give|find|get|hit) me",
    r"(?:good|great|best|top|new|some|any|a) (?:\w+ )?(?:manga|series|reads?|books?|titles?|comics?)",
    r"new to|worth reading|must reads?|to read|help me (?:choose|decide|find)|what read",
)
_DESCRIBES = _pattern(
    phrases.PRODUCT
    | phrases.PRAISE
    | {"remember", "recall", "called", "into", "stock", "carry", "sell", "by"},
    r"(?:you|u) (?:have|got)|got any|^(?:any|what about|how about)",
)
_CHATS = _pattern(
    r"i|im|ive|ill|my|me|we|you|your|youre|u|ur",
    r"^(?:what|whats|who|whos|how|hows|why|when|where|is|are|do|does|can|it s|its|that s|thats|have a)",
    rf"^(?:{'|'.join(sorted(phrases.PLEASANTRY))}|good|nice|lovely|happy|great)",
)
_COURTESY = _pattern(
    r"(?:thanks|thank you|thx|ty|cheers)(?: \w+){0,3} for(?: [a-z]+)+",
    rf"(?:great|good|nice|awesome|perfect|love the|love your) (?:rec\w*|suggestions?|picks?|ideas?){_END}",
    r"(?:nothing|dont need anything|dont want anything)(?: else| more)?(?= ,| for now| thanks|$)",
    r"(?:all i|what i) (?:need|needed|wanted|was looking for)|next time|need to go|(?:see|talk to) you \w+",
    r"(?:another|one more) question|(?:can|may) i ask(?: you)? something|(?:thanks|hello|hi) again",
    rf"how(?: s|s| is) it going|(?:that s|thats|that is|is that) (?:all|it)|do you like \w+{_END}",
    rf"is (?:this|that|it) (?:for real|real|a bot|a person|working|on){_END}|what (?:time|day) is it",
)


class Outline:
    def __init__(self, tokens: Sequence[Token], mentions: Sequence[Mention]) -> None:
        words = [token.word if token.word.isascii() else "" for token in tokens]
        for mention in mentions:
            words[mention.start : mention.end] = ["TITLE"] + [""] * (mention.end - mention.start - 1)
        said = (
            f", {word}" if token.pause else word for word, token in zip(words, tokens, strict=True) if word
        )
        self._text = _COURTESY.sub("thanks", " ".join(said).removeprefix(", "))

    def questions_title(self, other_words: int) -> bool:
        """Whether its title is asked about. Any other remark on one is taken as a wish for more like it."""
        if self._has(_QUESTIONS_TITLE):
            return True
        if self._has(_COMPARES) or self._has(_SETTLED_TASTE):
            return False
        if self._has(_QUESTIONS):
            return True
        remarks = self._has(_PRAISES) or self._has(_FIRST_PERSON)
        return not remarks and other_words < 4 and not {"not", "no", "recommend", "suggest"} & self._words

    @property
    def questions_shown(self) -> bool:
        """Whether it asks about the titles just shown without naming one, as "is it long?" does."""
        asks = self._words & (phrases.ASKING | phrases.SERVICE) - {"recommend", "pick", "want", "order"}
        return self._has(_RECALLS) or (self._has(_QUESTIONS_SHOWN) and not (self.wants_others or asks))

    @property
    def wants_others(self) -> bool:
        return self._has(_WANTS_OTHERS) or self.rejects_shown

    @property
    def rejects_shown(self) -> bool:
        return self._has(_REJECTS)

    @property
    def compares_to_shown(self) -> bool:
        return bool(re.search(rf"\b(like {_IT}|similar)\b", self._text))

    @property
    def asks_for_titles(self) -> bool:
        return self._has(_ASKS)

    @property
    def is_conversation(self) -> bool:
        """Whether it is about the shopper, the assistant or the world, rather than about reading."""
        return self._has(_CHATS) and not self._has(_DESCRIBES)

    @property
    def _words(self) -> set[str]:
        return set(self._text.split())

    def _has(self, pattern: re.Pattern[str]) -> bool:
        return bool(pattern.search(self._text))
