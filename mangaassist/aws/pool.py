"""Whole HTTP/1.1 requests on connections that are kept alive, with httptools to parse the answers.

A reply makes ten callbacks a second, and aiohttp's general client spent a third of the orchestrator's CPU on
them. AWS's APIs need none of its redirects, cookies or compression.
"""

import asyncio
import ssl
from collections import defaultdict, deque
from collections.abc import Mapping
from functools import cached_property
from typing import cast

import httptools
from yarl import URL

KEEP_ALIVE_SECONDS = 4
"""Less than any server that we call keeps an idle connection, so that none is used as it closes."""

Answer = tuple[int, bytes]


class Pool:
    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._idle: defaultdict[tuple[str, str], deque[tuple[float, _Link]]] = defaultdict(deque)

    async def request(
        self, method: str, url: URL, headers: Mapping[str, str], body: bytes, timeout: float
    ) -> Answer:
        """`headers` hold `host`. With no whole answer it raises `TimeoutError` or another `OSError`."""
        lines = "".join([f"{name}: {value}\r\n" for name, value in headers.items()])
        head = f"{method} {url.raw_path_qs} HTTP/1.1\r\n{lines}content-length: {len(body)}\r\n\r\n"
        if not head.count("\r") == head.count("\n") == len(headers) + 3:
            raise ValueError("a request's address or header holds a line break")
        deadline, idle = self._loop.time() + timeout, self._idle[url.scheme, url.raw_authority]
        link = self._reusable(idle) or await self._connect(url, deadline)
        timer = self._loop.call_at(deadline, link.fail, TimeoutError)
        try:
            answer = await link.send(head.encode() + body)
        except BaseException:
            link.transport.abort()  # Or its late answer would be taken for the next request's.
            raise
        finally:
            timer.cancel()
        idle.append((self._loop.time() + KEEP_ALIVE_SECONDS, link))
        return answer

    def close(self) -> None:
        for idle in self._idle.values():
            while idle:
                idle.pop()[1].transport.abort()

    def _reusable(self, idle: deque[tuple[float, "_Link"]]) -> "_Link | None":
        """The connection used last, so that those left over from a burst expire."""
        while idle and idle[0][0] < self._loop.time():
            idle.popleft()[1].transport.close()
        while idle:
            if not (link := idle.pop()[1]).transport.is_closing():
                return link
        return None

    async def _connect(self, url: URL, deadline: float) -> "_Link":
        tls = self._tls if url.scheme == "https" else None
        async with asyncio.timeout_at(deadline):
            _, link = await self._loop.create_connection(_Link, url.raw_host or "", url.port or 0, ssl=tls)
        return link

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        return ssl.create_default_context()


class _Link(asyncio.Protocol):
    """One connection, which carries one request at a time."""

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)
        self._parser = httptools.HttpResponseParser(self)
        self._answer: asyncio.Future[Answer] | None = None
        self._body: list[bytes] = []

    def send(self, request: bytes) -> asyncio.Future[Answer]:
        if self.transport.is_closing():
            raise ConnectionError("the server closed the connection")
        self._answer = asyncio.get_running_loop().create_future()
        self.transport.write(request)
        return self._answer

    def fail(self, error: OSError | type[OSError]) -> None:
        if self._answer and not self._answer.done():
            self._answer.set_exception(error)
        self.transport.abort()

    def data_received(self, data: bytes) -> None:
        try:
            self._parser.feed_data(data)
        except (httptools.HttpParserError, httptools.HttpParserUpgrade):
            self.fail(ConnectionError("the answer is not HTTP"))

    def connection_lost(self, exc: Exception | None) -> None:
        self.fail(ConnectionError(f"the connection ended before the answer did ({exc or 'closed'})"))

    def on_message_begin(self) -> None:
        if self._answer is None or self._answer.done():  # Nobody asked, so the server is saying goodbye.
            self.transport.abort()

    def on_body(self, body: bytes) -> None:
        self._body.append(body)

    def on_message_complete(self) -> None:
        status, body, self._body = self._parser.get_status_code(), b"".join(self._body), []
        if status >= 200 and self._answer and not self._answer.done():
            self._answer.set_result((status, body))
            if not self._parser.should_keep_alive():
                self.transport.close()
