"""Deliver a turn that another request started: from Redis while it runs, from DynamoDB once it has ended."""

import asyncio
import time
from contextlib import suppress

from mangaassist.aws.dynamo import StoreError
from mangaassist.chat import protocol, signals
from mangaassist.chat.gateway import Connection
from mangaassist.chat.records import State, Turn
from mangaassist.chat.services import Services

POLL_SECONDS = 0.15
_VOUCH_SECONDS = 2


class Replay:
    def __init__(self, services: Services, connection: Connection, after: int = -1) -> None:
        self._services = services
        self._connection = connection
        self._next = after + 1

    async def follow(self, turn: Turn) -> Turn | None:
        """Send the rest of the turn and its ending. Return it instead if its task died before one."""
        connection = self._connection
        with self._services.signals.on(signals.gone(connection.id), self._leave):
            while turn.state in (State.RUNNING, State.MOVED):
                # A turn's own connection is being served by its task, and must not get everything twice.
                served = turn.state is State.RUNNING and turn.connection == connection.id
                ended = await self._watch(turn, served)
                if connection.gone or (served and ended.state in (State.DONE, State.FAILED)):
                    return None
                if ended.run != turn.run:
                    self._next = 0
                turn = ended
        if turn.state is State.EXPIRED:
            return turn
        await self._send(turn, turn.frames[self._next :])
        await connection.send(turn.ending())
        return None

    async def _watch(self, turn: Turn, served: bool) -> Turn:
        """The turn once it has stopped running, or the attempt that replaced it."""
        services = self._services
        vouch_at = 0.0
        while turn.state is State.RUNNING and not self._connection.gone:
            if not served:
                await self._send(turn, await services.cache.frames(turn, self._next))
                if time.time() >= vouch_at:
                    vouch_at = time.time() + _VOUCH_SECONDS / 2
                    with suppress(StoreError):
                        await services.store.vouch(turn, time.time() + _VOUCH_SECONDS)
            if turn.overdue:
                await services.store.expire(turn)
            else:
                await asyncio.sleep(POLL_SECONDS)
            turn = await services.store.reread(turn) or _deleted(turn)
        if turn.state is State.MOVED:
            await asyncio.sleep(POLL_SECONDS)
            return await services.store.find(turn.shopper, turn.id) or _deleted(turn)
        return turn

    async def _send(self, turn: Turn, frames: list[str]) -> None:
        for content in frames:
            await self._connection.send(protocol.token(turn.id, turn.attempt, self._next, content))
            self._next += 1

    def _leave(self) -> None:
        self._connection.gone = True


def _deleted(turn: Turn) -> Turn:
    """A turn that `forget` removed ends as interrupted, and never runs again."""
    return turn.model_copy(update={"state": State.FAILED})
