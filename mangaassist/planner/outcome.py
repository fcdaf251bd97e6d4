"""What a simulation found."""

from dataclasses import dataclass
from typing import NamedTuple

from mangaassist.planner.scheduler import Chat, Usage
from mangaassist.planner.steady import Bottleneck

NOTICEABLE_WAITING = 0.2
"""A limit that holds chats back for this share of the time is the bottleneck."""
NOTICEABLE_REFUSALS = 0.01


class Sample(NamedTuple):
    second: float
    in_flight: int
    instances: int
    sent: int
    refused: int
    """Like `sent`, a count since the start."""


@dataclass(frozen=True)
class Outcome:
    answered: int
    refused: int
    seconds: float
    output_tokens_per_s: float
    mean_running: float
    """Chats in one engine's batch."""
    cached_share: float
    wasted_page_share: float
    """Room in allocated blocks that holds no token."""
    padding_share: float
    preemptions: int
    evictions: int
    bottleneck: Bottleneck
    ttft_ms: list[float]
    tpot_ms: list[float]
    timeline: list[Sample]


def summarize(
    chats: list[Chat], refused: int, usage: Usage, span_ms: float, timeline: list[Sample]
) -> Outcome:
    firsts = [(chat, chat.first_token) for chat in chats if chat.first_token]
    return Outcome(
        answered=len(chats),
        refused=refused,
        seconds=span_ms / 1000,
        output_tokens_per_s=_ratio(usage.output_tokens * 1000, span_ms),
        mean_running=_ratio(usage.running, usage.busy_ms),
        cached_share=_ratio(sum(chat.cached for chat in chats), sum(chat.prompt for chat in chats)),
        wasted_page_share=_ratio(usage.unfilled, usage.room),
        padding_share=_ratio(usage.padding, usage.tokens + usage.padding),
        preemptions=usage.preemptions,
        evictions=usage.evictions,
        bottleneck=_bottleneck(usage, _ratio(refused, refused + len(chats))),
        ttft_ms=[first - chat.arrived for chat, first in firsts],
        tpot_ms=[(chat.finished - first) / (chat.output - 1) for chat, first in firsts if chat.output > 1],
        timeline=timeline,
    )


def _bottleneck(usage: Usage, refused_share: float) -> Bottleneck:
    noticeable = NOTICEABLE_WAITING * usage.busy_ms
    if usage.blocked_ms["kv_memory"] > noticeable:
        return "kv_memory"
    if usage.blocked_ms["queue"] > noticeable or refused_share > NOTICEABLE_REFUSALS:
        return "queue"
    return "compute" if usage.compute_ms > usage.read_ms else "bandwidth"


def _ratio(part: float, whole: float) -> float:
    return part / whole if whole else 0
