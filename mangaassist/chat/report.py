"""What operators and rollouts learn from a turn: one log line, its metrics and its version's outcome."""

import asyncio
import logging
from dataclasses import dataclass

from mangaassist.adapters.outcomes import Outcome, is_runaway
from mangaassist.chat.model import Generation
from mangaassist.chat.records import CANCELLED, State, Turn
from mangaassist.chat.services import Services
from mangaassist.config.names import BASE_MODEL
from mangaassist.telemetry.logs import fields
from mangaassist.telemetry.metrics import Metric

log = logging.getLogger(__name__)


@dataclass
class Report:
    received_at: float
    asked_at: float = 0
    ended_at: float = 0
    generation: Generation | None = None
    wanted: str | None = None
    shopper_left: bool = False
    store_failed: bool = False

    def asking(self, generation: Generation) -> None:
        self.generation, self.wanted = generation, generation.version
        self.asked_at = asyncio.get_running_loop().time()

    def publish(self, services: Services, turn: Turn) -> None:
        answered = self.generation.version if self.generation else None
        failed = turn.state is not State.DONE and not self.shopper_left
        values: dict[Metric, float] = {Metric.CHATS: 1, Metric.ERRORS: int(failed)}
        first_token_at = self.generation.first_token_at if self.generation else None
        if first_token_at is not None:
            values[Metric.TIME_TO_FIRST_TOKEN] = _ms(first_token_at - self.received_at)
        if turn.state is State.DONE and turn.finish_reason != CANCELLED:
            values[Metric.PROMPT_TOKENS] = turn.usage["prompt_tokens"]
            values[Metric.CACHED_TOKENS] = turn.usage["cached_tokens"]
            share = turn.usage["cached_tokens"] / max(1, turn.usage["prompt_tokens"])
            values[Metric.CACHED_SHARE] = round(100 * share, 1)
            values[Metric.COMPLETION_TOKENS] = tokens = turn.usage["completion_tokens"]
            if first_token_at is not None and tokens > 1:
                values[Metric.TIME_PER_TOKEN] = _ms((self.ended_at - first_token_at) / (tokens - 1))
        services.metrics.emit(values, answered or BASE_MODEL)
        if answered != self.wanted:
            services.metrics.count(Metric.FALLBACKS, self.wanted)

        if self.generation and not (
            self.shopper_left or self.store_failed or turn.finish_reason == CANCELLED
        ):
            services.outcomes.record(
                Outcome(
                    self.wanted,
                    turn.genre,
                    error=failed,
                    fell_back=answered != self.wanted,
                    first_token_ms=None if first_token_at is None else _ms(first_token_at - self.asked_at),
                    per_token_ms=values.get(Metric.TIME_PER_TOKEN),
                    empty=not turn.reply.strip(),
                    runaway=is_runaway(turn.reply, turn.finish_reason),
                )
            )
        texts = {"text": turn.text, "reply": turn.reply} if services.env.chat.log_messages else {}
        summary = fields(
            shopper=turn.shopper,
            id=turn.id,
            attempt=turn.attempt,
            ending=turn.finish_reason if turn.state is State.DONE else turn.ending()["code"],
            adapter=answered,
            sources=[title["id"] for title in turn.sources],
            prepare_ms=_ms(self.asked_at - self.received_at) if self.generation else None,
            total_ms=_ms(self.ended_at - self.received_at),
            **texts,
        )
        log.info("turn ended", extra=summary)


def _ms(seconds: float) -> float:
    return round(seconds * 1000, 2)
