"""Hold a running turn's leases, and notice when it has to stop."""

import asyncio
import time
from contextlib import suppress
from enum import Enum, auto

from mangaassist.aws.dynamo import StoreError
from mangaassist.chat import signals
from mangaassist.chat.gateway import Connection
from mangaassist.chat.records import Turn
from mangaassist.chat.services import Services

_UNSIGNALLED_SECONDS = 0.5


class Stop(Enum):
    CANCELLED = auto()
    ABANDONED = auto()
    """Nobody has listened for the grace period."""
    FENCED = auto()
    """The shopper asked to be forgotten, or another task took the turn for dead."""


class Lease:
    def __init__(self, services: Services, turn: Turn, connection: Connection) -> None:
        self._services = services
        self._turn = turn
        self._connection = connection
        self._woken = asyncio.Event()
        self._left_at: float | None = None

    def listener_left(self) -> None:
        if self._left_at is None:
            self._connection.gone = True
            self._left_at = time.time()
            self._woken.set()

    async def hold(self) -> Stop:
        """Renew until there is a reason to stop. While DynamoDB is away, the turn's last write decides."""
        services, turn = self._services, self._turn
        grace = services.env.timeouts.disconnect_grace
        with (
            services.signals.on(signals.changed(turn.shopper), self._woken.set),
            services.signals.on(signals.gone(self._connection.id), self.listener_left),
        ):
            give_up_at = float("inf")
            while True:
                await self._rest(give_up_at)
                await services.admission.renew(turn)
                with suppress(StoreError):
                    if (stored := await services.store.renew(turn)) is None:
                        return Stop.FENCED
                    if stored.cancel:
                        return Stop.CANCELLED
                    turn.watched_until = stored.watched_until
                if self._connection.gone:
                    self.listener_left()
                if self._left_at is not None:
                    give_up_at = max(self._left_at, turn.watched_until) + grace
                    if time.time() >= give_up_at:
                        return Stop.ABANDONED

    async def _rest(self, until: float) -> None:
        seconds = min(self._services.env.timeouts.lease / 3, until - time.time())
        if not self._services.signals.connected:
            seconds = min(seconds, _UNSIGNALLED_SECONDS)
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._woken.wait()
        self._woken.clear()
