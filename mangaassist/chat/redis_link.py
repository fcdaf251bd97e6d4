"""The connection to Redis. Nothing depends on Redis, so a failure is an absent answer, not an exception."""

import asyncio
import hashlib
import logging
import time
from collections.abc import Awaitable, Callable
from typing import Any

from redis.asyncio import BlockingConnectionPool, Redis
from redis.exceptions import RedisError

from mangaassist.telemetry.logs import fields
from mangaassist.telemetry.metrics import Metric, Metrics

REST_SECONDS = 1
"""After a failure, chats go without Redis for this long instead of each waiting for a timeout."""
FAILURES = (RedisError, OSError, TimeoutError)
log = logging.getLogger(__name__)


class RedisLink:
    def __init__(self, url: str, password: str | None, timeout: float, metrics: Metrics) -> None:
        # redis-py's own timeout uses `wait_for`, which before Python 3.12 can swallow a cancellation.
        pool = BlockingConnectionPool.from_url(
            url,
            password=password,
            max_connections=64,
            socket_timeout=None,
            socket_connect_timeout=2,
            socket_keepalive=True,
        )
        self.client = Redis.from_pool(pool)
        self._timeout = timeout
        self._metrics = metrics
        self._rest_until = 0.0

    @property
    def resting(self) -> bool:
        return time.monotonic() < self._rest_until

    async def call(self, command: Callable[[], Awaitable[Any]], *, insist: bool = False) -> Any:
        """The command's answer, or None if Redis gave none. `insist` tries even now, and waits longer."""
        if self.resting and not insist:
            return None
        try:
            async with asyncio.timeout(self._timeout * (8 if insist else 1)):
                return await command()
        except FAILURES as error:
            if not self.resting:
                log.warning("working without Redis", extra=fields(cause=type(error).__name__))
                self._metrics.count(Metric.CACHE_FAILURES)
            self._rest_until = time.monotonic() + REST_SECONDS
            return None


def digest(*parts: str) -> str:
    """A fixed-length name for text that shoppers choose, which no other parts can produce."""
    return hashlib.sha256("".join(f"{len(part)}:{part}" for part in parts).encode()).hexdigest()[:32]
