"""Work that outlives the gateway's request, and that a shutdown waits for."""

import asyncio
import logging
from collections.abc import Coroutine
from typing import Any

_LAST_WORDS_SECONDS = 4
log = logging.getLogger(__name__)


async def stop(*tasks: asyncio.Task[Any]) -> None:
    """Cancel until they have ended, since a library may swallow one cancellation."""
    while pending := [task for task in tasks if task.cancel()]:
        await asyncio.wait(pending, timeout=0.2)


class Tasks:
    def __init__(self) -> None:
        self._running: set[asyncio.Task[None]] = set()

    def __len__(self) -> int:
        return len(self._running)

    def start(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self._running.add(task)
        task.add_done_callback(self._ended)
        return task

    async def drain(self, seconds: float) -> None:
        """Wait for the work, then cancel what is left and give it a moment to tell its shoppers."""
        deadline = asyncio.get_running_loop().time() + seconds
        while self._running and (left := deadline - asyncio.get_running_loop().time()) > 0:
            await asyncio.wait(self._running, timeout=left)
        for task in self._running:
            task.cancel()
        if self._running:
            await asyncio.wait(self._running, timeout=_LAST_WORDS_SECONDS)

    def _ended(self, task: asyncio.Task[None]) -> None:
        self._running.discard(task)
        if not task.cancelled() and (error := task.exception()):
            log.error("background work failed", exc_info=error)
