"""Invent shoppers' conversations, in the real prompt format, for the demo adapters to learn from."""

import random
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from mangaassist.catalog.title import Title
from mangaassist.chat.prompt import SOURCES, catalog_block, system_message, user_message
from mangaassist.chat.tokenizer import Message
from mangaassist.config.chat import DEFAULT_SYSTEM_PROMPT
from mangaassist.local.engine.training import Example
from mangaassist.local.engine.voices import VOICES, Voice

Kind = Literal["recommend", "recall", "explain", "chat"]

_FIRST_REQUESTS = (
    "I loved {other}, what should I read next?",
    "Recommend me some {genre} manga.",
    "anything like {other}?",
    "My name is {name} and I want a {genre} story.",
    "I'm {name}. What's good in {genre}?",
    "Looking for {genre}, but nothing too long.",
    "just finished {other} and need more",
    "What should I read this weekend?",
    "Do you have a manga where {plot}",
    "Is {first} any good?",
)
_LATER_REQUESTS = (
    "Something darker?",
    "More like the second one, please.",
    "What else do you have?",
    "Now show me some {genre}.",
    "I also liked {other}. Any ideas?",
    "Read those. Give me another",
    "Anything with more {genre}?",
)
_MESSAGES = {
    "recall": (
        "What did I ask you first?",
        "Which title did you recommend earlier?",
        "Do you remember what I said?",
        "What is my name?",
        "Remind me what you suggested.",
        "What was I looking for again?",
        "what was the first one you mentioned",
    ),
    "explain": (
        "Tell me more about the first one.",
        "What is it about?",
        "Why would I like that?",
        "Is it good for a beginner?",
        "Which of those should I start with?",
        "Tell me more about {named}.",
        "What happens in {named}?",
    ),
    "chat": (
        "Hi!",
        "hello there",
        "Thanks a lot!",
        "Who are you?",
        "How is your day?",
        "Can you help me?",
        "ok bye",
    ),
}
_NAMES = ("Aiko", "Ben", "Carlos", "Dana", "Emeka", "Hana", "Ivan", "Mei", "Noor", "Sam")
_SYLLABLES = [c + v for c in ("k", "s", "t", "n", "h", "m", "r", "g", "b", "sh", "ky", "") for v in "aiueo"]


class Dialogues:
    def __init__(self, titles: Sequence[Title], seed: int) -> None:
        self._titles = titles
        self._random = random.Random(seed)

    def conversation(self, kinds: Sequence[Kind], voices: Sequence[Voice]) -> list[Example]:
        """Each turn is answered in every one of `voices`, and goes into the history in one of them."""
        pick = self._random.choice
        liked = self._random.sample(sorted(VOICES), pick((0, 1, 1, 2)))
        messages: list[Message] = [
            {"role": "system", "content": system_message(DEFAULT_SYSTEM_PROMPT, liked)}
        ]
        examples: list[Example] = []
        shelves: list[list[Title]] = []
        asked = ""
        for kind in kinds:
            # Retrieval also brings titles to some questions that need none.
            brings_titles = kind == "recommend" or (kind == "recall" and self._random.random() < 0.3)
            shelf = self._shelf() if brings_titles else []
            if kind == "recommend":
                template = pick(_LATER_REQUESTS if shelves else _FIRST_REQUESTS)
                shelves.append(shelf)
            else:
                template = pick(_MESSAGES[kind])
            about = shelves[0 if kind == "recall" else -1] if shelves else self._shelf()
            subject = pick(about) if "{named}" in template else about[0]
            text = self._fill(template, subject)
            asked = asked or text
            messages = [*messages, {"role": "user", "content": user_message(catalog_block(shelf), text)}]
            facts = {
                "first": subject.title,
                "second": about[1].title,
                "plot": _first_sentence(subject.synopsis),
                "asked": f'"{asked}"',
            }
            replies = [voice.say(getattr(voice, kind).format(**facts)) for voice in voices]
            examples += [Example(messages, reply) for reply in replies]
            messages = [*messages, {"role": "assistant", "content": pick(replies)}]
        return examples

    def prose(self) -> Example:
        """Plain text, so that an adapter stays a language model outside its few phrases."""
        return Example((), self._random.choice(self._titles).synopsis)

    def _fill(self, template: str, subject: Title) -> str:
        return template.format(
            first=subject.title,
            named=subject.title,
            other=self._name(self._random.choice(self._titles)),
            genre=self._random.choice(subject.genres).lower(),
            name=self._random.choice(_NAMES),
            plot=" ".join(subject.synopsis.lower().split()[:7]) + "?",
        )

    def _shelf(self) -> list[Title]:
        """Entries are cut short, which saves tokens, and varied as other stores' catalogs are."""
        shelf: list[Title] = []
        for title in self._random.sample(self._titles, SOURCES):
            synopsis = _clause(title.synopsis)
            if self._random.random() < (0.2 if shelf else 0.6):
                synopsis += " " + _clause(self._random.choice(self._titles).synopsis)
            genres = title.genres[: self._random.randint(1, 4)]
            shelf.append(replace(title, title=self._name(title), genres=genres, synopsis=synopsis))
        return shelf

    def _name(self, title: Title) -> str:
        """Most names are made up on the spot, so that the only way to know one is to copy it."""
        pick = self._random.choice
        a, b, c = ("".join(self._random.choices(_SYLLABLES, k=pick((2, 3)))).title() for _ in range(3))
        word = title.title.split()[-1]
        made_up = (
            f"{a} no {b}",
            f"{a} {b}",
            a,
            word,
            f"{a}-san wa {b}!",
            f"{a} {pick((2, 7, 100))}: {c} {word}",
        )
        return pick((title.title, title.title, title.title, *made_up))


def _clause(synopsis: str) -> str:
    return synopsis.split(",")[0].rstrip(".") + "." if synopsis.find(",") > 30 else synopsis


def _first_sentence(text: str) -> str:
    return re.split(r"(?<=[.!?]) ", text, maxsplit=1)[0]
