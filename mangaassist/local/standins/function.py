"""A warm Lambda handler behind HTTP: `python -m mangaassist.local.standins.function PORT HANDLER TIMEOUT`."""

import asyncio
import contextlib
import importlib
import json
import os
import sys
import time
import traceback
import uuid
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

from aiohttp import web

from mangaassist.local.standins.web import healthy, run

MAX_PAYLOAD_BYTES = 6 * 1024 * 1024
_CONCURRENCY = 16
_SET_UP_SECONDS = 10
Handler = Callable[[Any, "LambdaContext"], Any]


@dataclass(frozen=True)
class LambdaContext:
    function_name: str
    deadline: float
    aws_request_id: str = field(default_factory=lambda: str(uuid.uuid4()))

    def get_remaining_time_in_millis(self) -> int:
        return max(0, int((self.deadline - time.time()) * 1000))


def function_app(handler: Handler, name: str, timeout: float) -> web.Application:
    """POST an event to `/`. Like Lambda, it answers a failure with 200 and a description of the error."""
    threads = ThreadPoolExecutor(_CONCURRENCY)
    started, warm = asyncio.Event(), asyncio.Event()

    async def invoke(request: web.Request) -> web.Response:
        event = await request.json()
        # The first call runs alone, or a burst would repeat the handler's set-up in every thread at once.
        if started.is_set():
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(warm.wait(), _SET_UP_SECONDS)
        started.set()
        call = threads.submit(_call, handler, event, LambdaContext(name, time.time() + timeout))
        try:
            answer = await asyncio.wait_for(asyncio.wrap_future(call), timeout)
        except TimeoutError:
            answer = _failure("Sandbox.Timedout", f"Task timed out after {timeout:.2f} seconds")
        finally:
            warm.set()
        return web.json_response(text=answer)

    app = web.Application(client_max_size=MAX_PAYLOAD_BYTES)
    app.add_routes([web.post("/", invoke), web.get("/health", healthy)])
    return app


def _call(handler: Handler, event: Any, context: LambdaContext) -> str:
    try:
        answer = json.dumps(handler(event, context), ensure_ascii=False)
    except Exception as error:  # noqa: BLE001 - whatever a handler raises is its result
        traceback.print_exc()
        return _failure(type(error).__name__, str(error))
    if len(answer.encode()) > MAX_PAYLOAD_BYTES:
        return _failure("Function.ResponseSizeTooLarge", f"The response is over {MAX_PAYLOAD_BYTES} bytes.")
    return answer


def _failure(kind: str, message: str) -> str:
    return json.dumps({"errorType": kind, "errorMessage": message, "stackTrace": []})


def main(port: str, handler: str, timeout: str) -> None:
    module, _, attribute = handler.rpartition(".")
    function = getattr(importlib.import_module(module), attribute)
    run(function_app(function, os.environ["AWS_LAMBDA_FUNCTION_NAME"], float(timeout)), int(port))
    # Lambda does not wait for a running handler either.
    os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
