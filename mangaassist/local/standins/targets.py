"""Servers behind a balancer, and their health checks."""

import asyncio
from dataclasses import dataclass

import aiohttp

CHECK_SECONDS = 0.5
PING_TIMEOUT = 2
"""SageMaker's limit for `/ping`."""
_FAILURES_UNTIL_UNHEALTHY = 3


@dataclass
class Target:
    url: str
    failures: int = 0
    outstanding: int = 0

    @property
    def healthy(self) -> bool:
        return self.failures < _FAILURES_UNTIL_UNHEALTHY

    def mark_down(self) -> None:
        self.failures = _FAILURES_UNTIL_UNHEALTHY

    async def watch(self, path: str) -> None:
        """Each check connects anew, or a server that has stopped listening would go on passing."""
        async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(force_close=True)) as session:
            while True:
                try:
                    async with asyncio.timeout(PING_TIMEOUT), session.get(self.url + path) as response:
                        self.failures = 0 if response.status == 200 else self.failures + 1
                except (aiohttp.ClientError, TimeoutError):
                    self.failures += 1
                await asyncio.sleep(CHECK_SECONDS)
