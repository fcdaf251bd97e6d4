"""API Gateway limits each frame as well as each message, and aiohttp shows only whole messages."""

import asyncio
from collections.abc import Callable

MAX_FRAME_BYTES = 32 * 1024
MAX_MESSAGE_BYTES = 128 * 1024


class FrameSizes:
    """Reads the payload sizes from a client's WebSocket bytes, wherever they are cut."""

    def __init__(self) -> None:
        self._header = b""
        self._skip = 0

    def feed(self, data: bytes) -> list[int]:
        data, position, sizes = self._header + data, self._skip, []
        while position + 2 <= len(data):
            size = data[position + 1] & 0x7F
            start, width = position + 2, {126: 2, 127: 8}.get(size, 0)
            if start + width > len(data):
                break
            sizes.append(int.from_bytes(data[start : start + width]) if width else size)
            mask = 4 if data[position + 1] & 0x80 else 0
            position = start + width + mask + sizes[-1]
        self._header, self._skip = data[position:], max(0, position - len(data))
        return sizes


class FrameWatcher(asyncio.Protocol):
    """Stands between a socket and aiohttp, and reports a frame over the limit."""

    def __init__(self, inner: asyncio.Protocol, too_large: Callable[[], None]) -> None:
        self._inner = inner
        self._too_large = too_large
        self._sizes = FrameSizes()

    def data_received(self, data: bytes) -> None:
        if any(size > MAX_FRAME_BYTES for size in self._sizes.feed(data)):
            self._too_large()
        self._inner.data_received(data)

    def eof_received(self) -> bool | None:
        return self._inner.eof_received()

    def connection_lost(self, exc: Exception | None) -> None:
        self._inner.connection_lost(exc)

    def pause_writing(self) -> None:
        self._inner.pause_writing()

    def resume_writing(self) -> None:
        self._inner.resume_writing()
