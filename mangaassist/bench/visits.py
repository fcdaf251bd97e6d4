"""Who comes when, and what they say. The same settings and seed give the same visits."""

from collections.abc import Mapping
from dataclasses import dataclass
from random import Random

from mangaassist.config.adapters import GenreConfig

_OPENERS = (
    "Can you recommend some {topic} manga?",
    "I'm looking for a new {topic} series.",
    "Any good {topic} manga?",
)
_MORE = (
    "What other {topic} manga do you have?",
    "Show me some different {topic} titles.",
    "I have read those. Any more {topic} series?",
)
_FOLLOW_UPS = (
    "Tell me more about the first one.",
    "Which of those is best for a beginner?",
    "Why would I like the second one?",
)
STORED_PREFERENCE_SHARE = 0.5
"""These shoppers store their genre. For the others the service has to infer it."""


@dataclass(frozen=True)
class Settings:
    shoppers: int
    turns: int
    rate: float
    """Shoppers who arrive in a second."""
    spike: float
    """The middle third of the shoppers arrive this many times as fast."""
    together: bool
    think_seconds: float
    seed: int


@dataclass(frozen=True)
class Visit:
    start: float
    genre: str | None
    preferences: tuple[str, ...]
    messages: tuple[tuple[float, str], ...]
    """Each with the pause before it."""


def plan_visits(settings: Settings, genres: Mapping[str, GenreConfig]) -> list[Visit]:
    """Arrivals are a Poisson process, so they do not slow down when the service does."""
    random, names = Random(settings.seed), list(genres)
    visits, start = [], 0.0
    for index in range(settings.shoppers):
        if index and not settings.together:
            in_spike = 1 <= 3 * index / settings.shoppers < 2
            start += random.expovariate(settings.rate * (settings.spike if in_spike else 1))
        genre = names[index % len(names)] if names else None
        topic = next(iter(genres[genre].catalog_genres), genre).lower() if genre else "popular"
        messages = [(0.0, random.choice(_OPENERS).format(topic=topic))]
        for turn in range(1, settings.turns):
            text = random.choice(_FOLLOW_UPS if turn % 2 else _MORE).format(topic=topic)
            messages.append((settings.think_seconds * random.uniform(0.5, 1.5), text))
        preferences = (genre,) if genre and random.random() < STORED_PREFERENCE_SHARE else ()
        visits.append(Visit(start, genre, preferences, tuple(messages)))
    return visits
