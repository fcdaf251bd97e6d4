"""Check a message, admit it and make it durable, while retrieval for it is already under way."""

import asyncio
import uuid
from dataclasses import dataclass

from mangaassist.catalog.title import Title
from mangaassist.chat.gateway import Connection
from mangaassist.chat.protocol import DEFAULT_CONVERSATION, Chat, ChatError, Code
from mangaassist.chat.records import Memory, State, Tail, Turn
from mangaassist.chat.services import Services
from mangaassist.telemetry.metrics import Metric

_TRIES = 8
_RUNS_AGAIN = (State.FAILED, State.EXPIRED)


@dataclass(frozen=True)
class Accepted:
    """A stored message that holds a slot and a lease."""

    turn: Turn
    tail: Tail
    context: asyncio.Task[tuple[Memory, list[Title]]]
    received_at: float


async def accept(services: Services, request: Chat, connection: Connection) -> Accepted | Turn:
    """A new attempt to run, or the attempt that this id already has."""
    received_at = asyncio.get_running_loop().time()
    _check(services, request.text)
    turn = Turn(
        shopper=connection.shopper,
        id=request.id,
        conversation=request.conversation or DEFAULT_CONVERSATION,
        run=uuid.uuid4().hex,
        connection=connection.id,
        text=request.text,
    )
    try:
        await services.admission.admit(turn)
    except ChatError as refusal:
        # A repeat generates nothing, and refusing one would give its message a second ending.
        if (known := await services.store.find(turn.shopper, turn.id)) and known.state not in _RUNS_AGAIN:
            return known
        services.metrics.count(Metric.BUSY if refusal.code is Code.BUSY else Metric.RATE_LIMITED)
        raise
    result: Accepted | Turn | None = None
    try:
        result = await _store(services, turn, received_at)
        return result
    finally:
        if not isinstance(result, Accepted):
            await asyncio.gather(services.cache.close(turn), services.admission.release(turn))


def _check(services: Services, text: str) -> None:
    if not text.strip():
        raise ChatError(Code.BAD_REQUEST, "text: the message is empty.")
    if len(text) > (limit := services.env.limits.message_chars):
        raise ChatError(Code.TOO_LARGE, f"The message has {len(text)} characters. Shorten it to {limit}.")
    if (tokens := services.prompts.measure(text)) > (limit := services.prompts.message_limit):
        raise ChatError(Code.TOO_LARGE, f"The message takes {tokens} tokens. Shorten it to {limit}.")


async def _store(services: Services, turn: Turn, received_at: float) -> Accepted | Turn:
    """The write itself proves that the id is new and the cache is current. If not, look and try again."""
    recalled = await services.cache.open(turn) or await services.conversations.load(turn)
    replaces = None
    for _ in range(_TRIES):
        context = asyncio.create_task(services.conversations.context(turn, recalled))
        stored = False
        try:
            stored = await services.store.append(turn, recalled.tail, replaces)
            if not stored:
                replaces = await services.store.find(turn.shopper, turn.id)
                # A write that was retried after its answer was lost finds its own item.
                stored = replaces is not None and replaces.run == turn.run
        finally:
            if not stored and not context.cancel():
                context.exception()
        if stored:
            return Accepted(turn, recalled.tail, context, received_at)
        if replaces and replaces.state not in _RUNS_AGAIN:
            return replaces
        turn.attempt = replaces.attempt + 1 if replaces else 1
        recalled = await services.conversations.load(turn)
    raise ChatError(Code.BUSY, "Too many messages arrived in this conversation at once. Try again.", 1)
