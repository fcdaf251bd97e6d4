"""The connection to Redis. Nothing depends on Redis, so a failure is an absent answer, not an exception."""

import asyncio
import hashlib
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from typing import Any

from redis.asyncio import BlockingConnectionPool, Redis
from redis.exceptions import DataError, RedisError, ResponseError

from mangaassist.telemetry.logs import fields
from mangaassist.telemetry.metrics import Metric, Metrics

REST_SECONDS = 1
"""After a failure, chats go without Redis for this long instead of each waiting for a timeout."""
FAILURES = (RedisError, OSError, TimeoutError)
_SERVER_STATES = ("BUSY", "MISCONF", "NOREPLICAS")
"""Refusals that every command would get, and that redis-py has no class for."""
_LEAST_PASSES = 25
"""Of the event loop. A call needs several, and more if it must first connect."""
log = logging.getLogger(__name__)


class RedisLink:
    def __init__(self, url: str, password: str | None, timeout: float, metrics: Metrics) -> None:
        # redis-py's own timeout uses `wait_for`, which before Python 3.12 can swallow a cancellation.
        self._pool = BlockingConnectionPool.from_url(
            url,
            password=password,
            max_connections=64,
            socket_timeout=None,
            socket_connect_timeout=2,
            socket_keepalive=True,
        )
        self.client = Redis.from_pool(self._pool)
        self._timeout = timeout
        self._metrics = metrics
        self._rest_until = 0.0
        self._stale = False
        self._dropping = asyncio.Lock()
        self.outages = 0
        """A connection that was opened before this last rose may lead to a former primary."""

    @property
    def resting(self) -> bool:
        return time.monotonic() < self._rest_until

    async def call(self, command: Callable[[], Awaitable[Any]], *, insist: bool = False) -> Any:
        """The command's answer, or None if Redis gave none. `insist` tries even now, and waits longer."""
        if self.resting and not insist:
            return None
        try:
            async with _patience(self._timeout * (8 if insist else 1)):
                if self._stale:
                    await self._drop_connections()
                return await command()
        except FAILURES as error:
            if _about_one_command(error):
                log.warning("Redis refused a command", extra=fields(cause=str(error)[:200]))
                self._metrics.count(Metric.REJECTED_CALLS)
                return None
            self._stale = True
            if not self.resting:
                self.outages += 1
                log.warning("working without Redis", extra=fields(cause=type(error).__name__))
                self._metrics.count(Metric.CACHE_FAILURES)
            self._rest_until = time.monotonic() + REST_SECONDS
            return None

    async def _drop_connections(self) -> None:
        """After a failover the address leads to the new primary, but open connections stay with the old."""
        async with self._dropping:  # Or another call would take a connection as it closes.
            if self._stale:
                await self._pool.update_active_connections_for_reconnect()  # type: ignore[no-untyped-call]
                with suppress(*FAILURES):
                    await self._pool.disconnect(inuse_connections=False)
                self._stale = False


@asynccontextmanager
async def _patience(seconds: float) -> AsyncIterator[None]:
    """A timeout that runs down in steps, so that a task whose own core is full does not blame Redis."""
    loop = asyncio.get_running_loop()
    timer: asyncio.TimerHandle

    def step(left: int) -> None:
        nonlocal timer
        if left:
            timer = loop.call_later(seconds / _LEAST_PASSES, step, left - 1)
        else:
            deadline.reschedule(loop.time())

    async with asyncio.timeout(None) as deadline:
        step(_LEAST_PASSES)
        try:
            yield
        finally:
            timer.cancel()


def _about_one_command(error: Exception) -> bool:
    return type(error) in (ResponseError, DataError) and not str(error).startswith(_SERVER_STATES)


def digest(*parts: str) -> str:
    """A fixed-length name for text that shoppers choose, which no other parts can produce."""
    return hashlib.sha256("".join(f"{len(part)}:{part}" for part in parts).encode()).hexdigest()[:32]
