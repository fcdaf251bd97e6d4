"""What each of the protocol's actions does."""

import asyncio
from collections.abc import Awaitable
from weakref import WeakValueDictionary

from mangaassist.catalog.genres import genre_key
from mangaassist.chat import protocol, signals
from mangaassist.chat.admission import RateLimit
from mangaassist.chat.failures import explain
from mangaassist.chat.gateway import Connection
from mangaassist.chat.history import history_page
from mangaassist.chat.intake import Accepted, accept
from mangaassist.chat.protocol import ChatError, Code
from mangaassist.chat.records import State, Turn, interrupted
from mangaassist.chat.replay import Replay
from mangaassist.chat.services import Services
from mangaassist.chat.turn import TurnRunner
from mangaassist.config.names import BASE_MODEL
from mangaassist.telemetry.metrics import Metric

_OVERTAKE_SECONDS = 0.4
"""The gateway may deliver a `cancel` to one task just before another has stored its chat."""


class Actions:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._store = services.store
        self._requests = RateLimit(services.env.limits.requests_per_minute)
        self._queues: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def handle(self, body: bytes, connection: Connection) -> None:
        """Return once the frame has taken effect. A reply goes on in the background."""
        fields = protocol.decode(body)
        await self._telling(
            self._dispatch(fields, len(body), connection), connection, protocol.subject(fields)
        )

    async def _telling(self, work: Awaitable[None], connection: Connection, subject: protocol.Frame) -> None:
        try:
            await work
        except asyncio.CancelledError:
            await connection.send(interrupted().frame() | subject)
            raise
        except Exception as error:  # noqa: BLE001 - whatever failed, the shopper is told
            await connection.send(explain(error, self._services.metrics).frame() | subject)

    async def _dispatch(self, fields: protocol.Frame, size: int, connection: Connection) -> None:
        if wait := self._requests.take(connection.shopper):
            self._services.metrics.count(Metric.RATE_LIMITED)
            raise ChatError(Code.RATE_LIMITED, "Too many requests. Try again shortly.", wait)
        request = protocol.parse(fields, size)
        if isinstance(request, protocol.Ping):
            return await connection.send({"type": "pong"})
        # A shopper's frames take effect in the order in which they came.
        async with self._queues.setdefault(connection.shopper, asyncio.Lock()):
            match request:
                case protocol.Chat():
                    await self._chat(request, connection)
                case protocol.Cancel():
                    await self._cancel(request, connection)
                case protocol.Resume():
                    await self._resume(request, connection)
                case protocol.History():
                    await self._history(request, connection)
                case protocol.Preferences():
                    await self._preferences(request, connection)
                case protocol.Feedback():
                    await self._feedback(request, connection)
                case protocol.Forget():
                    await self._forget(connection)

    async def _chat(self, request: protocol.Chat, connection: Connection, *, acked: bool = False) -> None:
        result = await accept(self._services, request, connection)
        if isinstance(result, Accepted):
            self._services.tasks.start(TurnRunner(self._services, result, connection, acked).run())
            return
        if not acked:
            await connection.send(protocol.ack("chat", request.id))

        async def repeat(turn: Turn) -> None:
            if await Replay(self._services, connection).follow(turn):
                await self._chat(request, connection, acked=True)

        self._services.tasks.start(self._telling(repeat(result), connection, {"id": request.id}))

    async def _resume(self, request: protocol.Resume, connection: Connection) -> None:
        turn = await self._find(connection, request.id)
        after = -1 if request.after is None or request.attempt not in (None, turn.attempt) else request.after

        async def resume() -> None:
            if await Replay(self._services, connection, after).follow(turn):
                raise interrupted()

        self._services.tasks.start(self._telling(resume(), connection, {"id": request.id}))

    async def _cancel(self, request: protocol.Cancel, connection: Connection) -> None:
        if (turn := await self._store.find(connection.shopper, request.id)) is None:
            await asyncio.sleep(_OVERTAKE_SECONDS)
            turn = await self._find(connection, request.id)
        if turn.state is State.RUNNING:
            await self._store.request_cancel(turn)
            await self._services.signals.send(signals.changed(turn.shopper))

    async def _history(self, request: protocol.History, connection: Connection) -> None:
        conversation = request.conversation or protocol.DEFAULT_CONVERSATION
        newest = self._store.newest(
            connection.shopper, conversation, int(request.next) if request.next else None
        )
        await connection.send(await history_page(conversation, newest))

    async def _preferences(self, request: protocol.Preferences, connection: Connection) -> None:
        if request.genres is None:
            genres = list((await self._store.profile(connection.shopper)).genres)
        else:
            distinct: dict[str, str] = {}
            for genre in request.genres:
                distinct.setdefault(genre_key(genre), genre)
            genres = list(distinct.values())
            await self._store.set_preferences(connection.shopper, genres)
        await connection.send(protocol.ack("preferences", genres=genres))

    async def _feedback(self, request: protocol.Feedback, connection: Connection) -> None:
        turn = await self._find(connection, request.id)
        if turn.state is not State.DONE:
            raise ChatError(Code.NOT_FOUND, "That message has no finished reply to rate.")
        # Only a reply's first vote counts, or one shopper could vote a canary down alone.
        if await self._store.rate(turn, request.helpful):
            self._services.outcomes.feedback(turn.adapter, request.helpful, turn.genre)
            metric = Metric.HELPFUL if request.helpful else Metric.UNHELPFUL
            self._services.metrics.count(metric, turn.adapter or BASE_MODEL)
        await connection.send(protocol.ack("feedback", request.id))

    async def _forget(self, connection: Connection) -> None:
        await self._store.forget(connection.shopper)
        await self._services.signals.send(signals.changed(connection.shopper))
        if not await self._services.cache.forget(connection.shopper):
            raise ChatError(
                Code.UNAVAILABLE,
                "Your history and preferences are deleted, but the cache could not be reached. "
                "Its copies are never used again and expire within an hour. Send forget again to clear them.",
                5,
            )
        await connection.send(protocol.ack("forget"))

    async def _find(self, connection: Connection, message_id: str) -> Turn:
        if (turn := await self._store.find(connection.shopper, message_id)) is None:
            raise ChatError(Code.NOT_FOUND, "You have no message with that id.")
        return turn
