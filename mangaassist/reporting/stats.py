"""Summaries of a list of timings."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean


@dataclass(frozen=True)
class Spread:
    mean: float
    p50: float
    p90: float
    p95: float
    p99: float


def spread(values: Iterable[float]) -> Spread | None:
    ordered = sorted(values)
    if not ordered:
        return None
    return Spread(fmean(ordered), *(percentile(ordered, rank) for rank in (50, 90, 95, 99)))


def percentile(ordered: Sequence[float], rank: float) -> float:
    """By nearest rank, so the result is a value that occurred."""
    return ordered[max(0, math.ceil(len(ordered) * rank / 100) - 1)]


def percentile_curve(values: Iterable[float]) -> list[tuple[float, float]]:
    ordered = sorted(values)
    return [(rank, percentile(ordered, rank)) for rank in range(1, 101)] if ordered else []
