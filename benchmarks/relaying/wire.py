"""A scripted engine and a callback sink on one port, cheap enough to leave the other core to a relay.

The local deployment's front, launcher and gateway would need several cores at 10,000 tokens a second.
"""

import asyncio
import re
import time
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import lru_cache
from typing import Any, cast

import orjson

from mangaassist.local.processes import LOOPBACK, free_port
from mangaassist.local.standins.eventstream import payload_part

TOKEN = " manga"
_LENGTH = re.compile(rb"content-length: *(\d+)", re.IGNORECASE)
_MODELS = b'{"object":"list","data":[{"id":"base","object":"model"}]}'


class Wire:
    """A stream is named by its message's last word, and its frames by their connection id."""

    def __init__(self) -> None:
        self.port = free_port()
        self.url = f"http://{LOOPBACK}:{self.port}"
        self.tokens, self.token_seconds = 1, 0.0
        self.written: defaultdict[str, list[float]] = defaultdict(list)
        self.frames: defaultdict[str, list[tuple[float, dict[str, Any]]]] = defaultdict(list)
        self.endings: defaultdict[str, asyncio.Event] = defaultdict(asyncio.Event)
        self.streaming = self.most_streaming = 0

    def script(self, tokens: int, per_second: float) -> None:
        self.tokens, self.token_seconds, self.most_streaming = tokens, 1 / per_second, 0
        for record in (self.written, self.frames, self.endings):
            record.clear()

    def text(self, name: str) -> str:
        return "".join(frame.get("content", "") for _, frame in self.frames[name])


@asynccontextmanager
async def serving_wire() -> AsyncIterator[Wire]:
    wire = Wire()
    loop = asyncio.get_running_loop()
    server = await loop.create_server(lambda: _Peer(wire), LOOPBACK, wire.port, backlog=4096)
    try:
        yield wire
    finally:
        server.close()


class _Peer(asyncio.Protocol):
    def __init__(self, wire: Wire) -> None:
        self._wire = wire
        self._pending = b""

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        self._pending += data
        head, ended, rest = self._pending.partition(b"\r\n\r\n")
        size = int(found[1]) if (found := _LENGTH.search(head)) else 0
        if ended and len(rest) >= size:
            self._pending = rest[size:]
            self._answer(head.split(b" ", 2)[1].decode(), rest[:size])

    def _answer(self, path: str, body: bytes) -> None:
        if path.endswith(("/invocations-response-stream", "/chat/completions")):
            return self._stream(orjson.loads(body), framed=path.endswith("stream"))
        answer = _MODELS if path.endswith("/models") else b"{}"
        self._transport.write(b"HTTP/1.1 200 OK\r\ncontent-length: %d\r\n\r\n%b" % (len(answer), answer))
        if "connections/" in path and body:
            name, frame = path.rpartition("/")[2], orjson.loads(body)
            self._wire.frames[name].append((time.perf_counter(), frame))
            if frame["type"] in ("done", "error"):
                self._wire.endings[name].set()

    def _stream(self, request: dict[str, Any], framed: bool) -> None:
        wire, loop = self._wire, asyncio.get_running_loop()
        written = wire.written[request["messages"][-1]["content"].split()[-1]]
        tokens, ending = _chunks(request["model"], wire.tokens, framed)
        kind = b"application/vnd.amazon.eventstream" if framed else b"text/event-stream"
        self._transport.write(
            b"HTTP/1.1 200 OK\r\ncontent-type: %b\r\ntransfer-encoding: chunked\r\n\r\n" % kind
        )
        wire.streaming += 1
        wire.most_streaming = max(wire.most_streaming, wire.streaming)

        def write(number: int, due: float) -> None:
            last = number == wire.tokens
            if not self._transport.is_closing():
                written.append(time.perf_counter())
                self._transport.write(tokens[number % len(tokens)] + (ending if last else b""))
            if last or self._transport.is_closing():
                wire.streaming -= 1
            else:
                loop.call_at(due + wire.token_seconds, write, number + 1, due + wire.token_seconds)

        write(1, loop.time())


@lru_cache
def _chunks(model: str, tokens: int, framed: bool) -> tuple[list[bytes], bytes]:
    """Some tokens' bytes and a stream's last ones, as vLLM's. LiteLLM ends a stream that repeats one."""

    def event(**fields: object) -> bytes:
        common = {
            "id": "chatcmpl-" + "0" * 32,
            "object": "chat.completion.chunk",
            "created": 1,
            "model": model,
        }
        return b"data: " + orjson.dumps(common | fields) + b"\n\n"

    def choice(text: str, finish: str | None) -> bytes:
        return event(
            choices=[{"index": 0, "delta": {"content": text}, "logprobs": None, "finish_reason": finish}]
        )

    def chunk(data: bytes) -> bytes:
        data = payload_part(data) if framed else data
        return b"%x\r\n%b\r\n" % (len(data), data)

    usage = {"prompt_tokens": 400, "completion_tokens": tokens, "total_tokens": 400 + tokens}
    ending = choice("", "stop") + event(choices=[], usage=usage) + b"data: [DONE]\n\n"
    return [chunk(choice(TOKEN + mark, None)) for mark in "s,."], chunk(ending) + b"0\r\n\r\n"
