"""Whether a canary is worse than the stable version, as good, or not yet known. No I/O."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel

from mangaassist.adapters.outcomes import LOG_SCALE
from mangaassist.config.adapters import RolloutConfig

_CERTAIN = 0.0001
"""The chance of luck below which a gap is real. It is low because a rollout looks a hundred times."""
_CERTAIN_IF_GLARING = 0.002
_GLARING = 0.6
"""A gap between two shares that is too costly to watch for longer."""
_RATES = {
    "errors": "errors",
    "fallbacks": "fallbacks",
    "empty": "empty replies",
    "runaway": "runaway replies",
}
_LATENCIES = {"first_token": ("time to first token", 250), "per_token": ("time per token", 10)}
"""With the milliseconds below which no shopper would notice a difference."""
_LATENCY_SAMPLES = 3
_EVEN_ODDS = Counter(votes=1000, unhelpful=500)


class Sides(BaseModel):
    canary: Counter[str] = Counter()
    stable: Counter[str] = Counter()

    def __add__(self, other: "Sides") -> "Sides":
        return Sides(canary=self.canary + other.canary, stable=self.stable + other.stable)

    def __sub__(self, other: "Sides") -> "Sides":
        return Sides(canary=self.canary - other.canary, stable=self.stable - other.stable)


@dataclass(frozen=True)
class Evidence:
    percent: int
    seconds: float
    """Since this step began."""
    step: Sides
    """Shoppers' chats in this step."""
    rollout: Sides
    """Shoppers' chats since the first step."""
    probes: Sides
    step_probes: int
    """Probes that the canary answered in this step."""
    stable_feedback: Counter[str]
    """All that the stable version ever had, since votes are few."""


@dataclass(frozen=True)
class Verdict:
    action: Literal["wait", "hold", "pass", "fail"]
    reason: str


@dataclass(frozen=True)
class _Gap:
    """The canary is past a margin."""

    text: str
    luck: float
    """How often two equal versions would differ this much."""
    holds: bool
    """Whether it keeps a step open while it is still uncertain."""
    excess: float = 0
    """Of the canary's share over the stable version's."""

    @property
    def certain(self) -> bool:
        return self.luck < (_CERTAIN_IF_GLARING if self.excess >= _GLARING else _CERTAIN)


def answered(counts: Counter[str]) -> int:
    return max(0, counts["chats"] - counts["errors"] - counts["fallbacks"])


def judge(evidence: Evidence, config: RolloutConfig) -> Verdict:
    """A certain gap fails at once. A step passes only with enough chats and no gap left in doubt."""
    gaps = [*_rate_gaps(evidence, config), *_feedback_gap(evidence, config), *_latency_gaps(evidence, config)]
    if certain := [gap for gap in gaps if gap.certain]:
        return Verdict("fail", certain[0].text)
    live = answered(evidence.step.canary)
    seen = f"{_count(live, 'chat')} and {_count(evidence.step_probes, 'probe')} answered"
    if evidence.seconds < config.step_seconds:
        return Verdict("wait", f"{_count(live, 'chat')} answered")
    if doubts := [gap for gap in gaps if gap.holds]:
        lack = doubts[0].text
    elif live + evidence.step_probes < config.min_chats:
        lack = f"too little traffic: {seen}, {config.min_chats} needed"
    else:
        return Verdict("pass", seen)
    if evidence.seconds >= config.step_seconds + config.hold_seconds:
        return Verdict("fail", f"{lack}, after holding for {config.hold_seconds} s")
    return Verdict("hold", lack)


def _rate_gaps(evidence: Evidence, config: RolloutConfig) -> Iterator[_Gap]:
    """Chats and probes are also judged apart, so that good probes cannot hide bad chats."""
    both = evidence.rollout + evidence.probes
    views = (
        ("chats", evidence.rollout),
        # At 100% the stable version has no chats of its own, so earlier steps stand in.
        ("chats in this step", Sides(canary=evidence.step.canary, stable=evidence.rollout.stable)),
        ("probes", evidence.probes),
        ("chats and probes", both),
    )
    for key, label in _RATES.items():
        for unit, sides in views:
            count = answered if key in ("empty", "runaway") else lambda counts: counts["chats"]
            bad, total = sides.canary[key], count(sides.canary)
            usual, usual_total = sides.stable[key], count(sides.stable)
            excess = _share(bad, total) - _share(usual, usual_total)
            if excess > getattr(config.margins, key):
                luck = _fisher(bad, total, usual, usual_total)
                text = f"{label} in {bad} of {total} {unit}, against {usual} of {usual_total} on stable"
                # More probes can dilute a doubt, but not one that several shoppers' chats make glaring.
                glaring = sides is evidence.rollout and bad > 1 and excess >= _GLARING
                holds = glaring or (sides is both and (usual == 0 or luck < 0.2))
                yield _Gap(text, luck, holds, excess)


def _feedback_gap(evidence: Evidence, config: RolloutConfig) -> Iterator[_Gap]:
    bad, votes = evidence.rollout.canary["unhelpful"], evidence.rollout.canary["votes"]
    known = evidence.stable_feedback["votes"] >= 5
    stable = evidence.stable_feedback if known else _EVEN_ODDS
    usual, usual_votes = stable["unhelpful"], stable["votes"]
    excess = _share(bad, votes) - _share(usual, usual_votes)
    if excess > config.margins.unhelpful:
        luck = _fisher(bad, votes, usual, usual_votes)
        against = f", against {usual} of {usual_votes} on stable" if known else ""
        text = f"unhelpful feedback in {bad} of {votes} votes{against}"
        yield _Gap(text, luck, holds=luck < 0.02, excess=excess)


def _latency_gaps(evidence: Evidence, config: RolloutConfig) -> Iterator[_Gap]:
    """Latency follows the load, so only requests that ran in the same period are compared."""
    probed = answered(evidence.probes.canary) >= max(config.min_chats, _LATENCY_SAMPLES)
    views = [("probes", evidence.probes, probed)]
    if evidence.percent < 100:
        views.append(("chats", evidence.step, not probed))
    for key, (label, unnoticed) in _LATENCIES.items():
        for unit, sides, holds in views:
            sizes = sides.canary[f"{key}_n"], sides.stable[f"{key}_n"]
            if min(sizes) < _LATENCY_SAMPLES:
                continue
            (mean, spread), (usual, usual_spread) = _moments(sides.canary, key), _moments(sides.stable, key)
            ms, usual_ms = math.exp(mean), math.exp(usual)
            if ms > max(usual_ms * config.margins.latency_ratio, usual_ms + unnoticed):
                freedom = sum(sizes) - 2
                variance = max((spread + usual_spread) / freedom, 0.01) * (1 / sizes[0] + 1 / sizes[1])
                text = f"{label} is {ms:.0f} ms over {sizes[0]} {unit}, against {usual_ms:.0f} ms on stable"
                yield _Gap(text, _student((mean - usual) / math.sqrt(variance), freedom), holds)


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def _share(part: int, whole: int) -> float:
    return part / whole if whole else 0.0


def _moments(counts: Counter[str], key: str) -> tuple[float, float]:
    """The mean of the logarithms, and the sum of their squared deviations."""
    n, total = counts[f"{key}_n"], counts[f"{key}_sum"]
    return total / n / LOG_SCALE, (counts[f"{key}_squares"] - total**2 / n) / LOG_SCALE**2


def _student(t: float, freedom: int) -> float:
    """The upper tail of Student's t, by Wallace's normal approximation."""
    z = (8 * freedom + 1) / (8 * freedom + 3) * math.sqrt(freedom * math.log1p(t * t / freedom))
    return math.erfc(z / math.sqrt(2)) / 2


def _fisher(bad: int, total: int, usual: int, usual_total: int) -> float:
    """Fisher's exact test: the chance that the canary gets this many of all bad results, or more."""

    def ways(n: int, k: int) -> float:
        return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)

    bad, usual = min(bad, total), min(usual, usual_total)
    all_bad = bad + usual
    every_way = ways(total + usual_total, all_bad)
    return sum(
        math.exp(ways(total, k) + ways(usual_total, all_bad - k) - every_way)
        for k in range(bad, min(total, all_bad) + 1)
    )
