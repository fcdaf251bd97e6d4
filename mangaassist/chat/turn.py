"""One chat turn, from a stored message to its one ending."""

import asyncio
import time
from contextlib import aclosing

import orjson

from mangaassist.aws.dynamo import StoreError
from mangaassist.chat import protocol
from mangaassist.chat.failures import explain
from mangaassist.chat.gateway import Connection
from mangaassist.chat.intake import Accepted
from mangaassist.chat.lease import Lease, Stop
from mangaassist.chat.model import Generation
from mangaassist.chat.prompt import Prompt
from mangaassist.chat.protocol import ChatError, Code
from mangaassist.chat.records import CANCELLED, Memory, State, Tail, interrupted, source
from mangaassist.chat.redis_link import digest
from mangaassist.chat.report import Report
from mangaassist.chat.services import Services
from mangaassist.chat.stream import Usage
from mangaassist.chat.tasks import stop

FRAME_CHARS = 4000
"""At six bytes for the widest JSON escape, this many characters fit one frame."""
REPLY_BYTES = 64 * 1024
"""A reply ends here, so that its turn fits one DynamoDB item and one `history` message."""


class TurnRunner:
    def __init__(self, services: Services, accepted: Accepted, connection: Connection, acked: bool) -> None:
        self._services = services
        self._accepted = accepted
        self._turn = accepted.turn
        self._connection = connection
        self._lease = Lease(services, self._turn, connection)
        self._report = Report(accepted.received_at)
        self._asked: tuple[Memory, Prompt] | None = None
        self._sending = asyncio.create_task(
            asyncio.sleep(0) if acked else connection.send(protocol.ack("chat", self._turn.id))
        )

    async def run(self) -> None:
        answering = asyncio.create_task(self._answer())
        holding = asyncio.create_task(self._lease.hold())
        try:
            await asyncio.wait((answering, holding), return_when=asyncio.FIRST_COMPLETED)
        finally:
            # A shutdown that runs out of time cancels this task, and the shopper still gets an ending.
            await stop(answering, holding, self._accepted.context)
            self._conclude(answering, holding)
            await self._end()

    async def _answer(self) -> str:
        services, turn = self._services, self._turn
        liked = self._accepted.tail.profile.genres

        memory, titles = await self._accepted.context
        turn.genre = services.genres.choose(turn.text, titles, liked, memory.genre, self._has_adapter)
        versions = services.routes.candidates(turn.genre, turn.shopper)
        prompt = services.prompts.build(turn.text, titles, liked, memory.exchanges)
        turn.sources, turn.listed = [source(title) for title in titles], list(prompt.listed)
        turn.window = prompt.history[0].position if prompt.history else turn.position
        self._asked = memory, prompt

        generation = Generation(
            services.model, versions, prompt.messages, digest(turn.shopper, turn.conversation)
        )
        self._report.asking(generation)
        room = REPLY_BYTES
        async with aclosing(generation.texts()) as texts:
            async for text in texts:
                for start in range(0, len(text), FRAME_CHARS):
                    content = text[start : start + FRAME_CHARS]
                    if (room := room - len(orjson.dumps(content))) < 0:
                        return "length"
                    await self._send(content)
        return generation.decoder.finish()

    def _has_adapter(self, genre: str) -> bool:
        return bool(self._services.routes.candidates(genre, self._turn.shopper))

    async def _send(self, content: str) -> None:
        """The post is a task of its own, so that stopping the turn cannot leave a frame half sent."""
        turn = self._turn
        if not self._sending.done():
            await asyncio.shield(self._sending)
        frame = protocol.token(turn.id, turn.attempt, len(turn.frames), content)
        self._services.cache.note_frame(turn, len(turn.frames))
        turn.frames.append(content)
        if self._connection.gone:
            self._lease.listener_left()
        else:
            self._sending = asyncio.create_task(self._connection.send(frame))

    def _conclude(self, answering: asyncio.Task[str], holding: asyncio.Task[Stop]) -> None:
        turn, generation = self._turn, self._report.generation
        ended = holding if answering.cancelled() else answering
        if ended.cancelled():
            turn.fail(interrupted())
        elif error := ended.exception():
            turn.fail(explain(error, self._services.metrics))
        elif (reason := ended.result()) in (Stop.ABANDONED, Stop.FENCED):
            self._report.shopper_left = True
            turn.fail(interrupted())
        else:
            estimate = self._asked[1].tokens if self._asked else 0
            counted = Usage(estimate, 0, generation.decoder.deltas if generation else 0)
            usage = (generation and generation.decoder.usage) or counted
            turn.complete(reason if isinstance(reason, str) else CANCELLED, usage)
            turn.adapter = generation.version if generation else None
        self._report.ended_at = asyncio.get_running_loop().time()

    async def _end(self) -> None:
        """The reply is durable, and the slot and the cache are ready for the next message, before `done`."""
        services, turn = self._services, self._turn
        await self._save()
        await asyncio.gather(services.cache.close(turn, self._memory()), services.admission.release(turn))
        await self._sending
        await self._connection.send(turn.ending())
        self._report.publish(services, turn)

    async def _save(self) -> None:
        """A whole reply is worth waiting out a short outage for."""
        turn = self._turn
        patience = time.monotonic() + (self._services.env.timeouts.lease / 2 if turn.frames else 0)
        while True:
            try:
                if not await self._services.store.finish(turn):
                    self._report.shopper_left = True
                    turn.fail(ChatError(Code.INTERRUPTED, "This reply was stopped and was not kept."))
                return
            except StoreError as error:
                if time.monotonic() >= patience:
                    self._report.store_failed = True
                    turn.fail(explain(error, self._services.metrics))
                    return
            await asyncio.sleep(0.25)

    def _memory(self) -> tuple[Tail, Memory] | None:
        turn = self._turn
        if turn.state is not State.DONE or not turn.frames or self._asked is None:
            return None
        memory, prompt = self._asked
        exchange = self._services.prompts.exchange(turn.position, prompt.user, prompt.listed, turn.reply)
        tail = Tail(turn.position, turn.run, self._accepted.tail.profile)
        return tail, memory.after(turn, (*prompt.history, exchange))
