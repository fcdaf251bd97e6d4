"""Which orchestrator tasks are running, so that together they keep to a limit when Redis is away.

Each task says so in the chat table. Redis cannot hold this, since tasks also start while it is down.
"""

import asyncio
import time
import uuid
from contextlib import suppress

from mangaassist.aws.dynamo import Dynamo, StoreError, pack
from mangaassist.chat.store import FORMAT

_PARTITION = "tasks"
_ALIVE_SECONDS = 80
"""Outlasts two of the intervals at which a task announces itself."""
_FRESH_SECONDS = 1


class Peers:
    def __init__(self, dynamo: Dynamo, table: str, fewest: int) -> None:
        self._dynamo = dynamo
        self._table = table
        self._fewest = fewest
        self._name = f"{time.time():.3f}#{uuid.uuid4().hex}"
        self._names = [self._name]
        self._stale_at = 0.0
        self._reading = asyncio.Lock()

    async def announce(self) -> None:
        item = {"pk": _PARTITION, "sk": self._name, "format": FORMAT}
        expiry = {"expires_at": int(time.time()) + _ALIVE_SECONDS}
        await self._dynamo.call("PutItem", TableName=self._table, Item=pack(item | expiry))

    async def withdraw(self) -> None:
        """Leave this task's share to the others. If this fails, they take it a minute later."""
        key = pack({"pk": _PARTITION, "sk": self._name})
        with suppress(StoreError):
            await self._dynamo.call("DeleteItem", TableName=self._table, Key=key)

    async def share(self, total: int) -> int:
        """This task's part of `total`. The newest get the remainder, as the oldest may have stopped."""
        if time.monotonic() >= self._stale_at:
            async with self._reading:
                if time.monotonic() >= self._stale_at:
                    with suppress(StoreError):
                        self._names = sorted({self._name, *await self._alive()}, reverse=True)
                    self._stale_at = time.monotonic() + _FRESH_SECONDS
        each, remainder = divmod(total, max(self._fewest, len(self._names)))
        return each + (self._names.index(self._name) < remainder)

    async def _alive(self) -> list[str]:
        answer = await self._dynamo.call(
            "Query",
            TableName=self._table,
            KeyConditionExpression="pk = :pk",
            FilterExpression="expires_at > :now",
            ExpressionAttributeValues=pack({":pk": _PARTITION, ":now": time.time()}),
            ScanIndexForward=False,
            ConsistentRead=True,
        )
        return [item["sk"]["S"] for item in answer["Items"]]
