"""The HTTP side that API Gateway calls: one request for each connect, message and disconnect."""

import asyncio
import math
import time
import uuid
from contextlib import suppress

from aiohttp import web

from mangaassist.aws.dynamo import StoreError
from mangaassist.chat import signals
from mangaassist.chat.actions import Actions
from mangaassist.chat.failures import explain
from mangaassist.chat.gateway import Connection
from mangaassist.chat.protocol import CONNECTION_SECONDS, ChatError, Code
from mangaassist.chat.services import Services
from mangaassist.telemetry.logs import request_id

_MESSAGE_BYTES = 128 * 1024


class Server:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._actions = Actions(services)
        self._expiries: set[asyncio.Task[None]] = set()
        self.draining = False

    def application(self) -> web.Application:
        application = web.Application(client_max_size=2 * _MESSAGE_BYTES)
        application.router.add_get("/health", self._health)
        application.router.add_post("/connect", self._connect)
        application.router.add_post("/message", self._message)
        application.router.add_post("/disconnect", self._disconnect)
        application.on_cleanup.append(self._stop_expiries)
        return application

    async def _health(self, _: web.Request) -> web.Response:
        """Replacing a task mends no store, so health depends on none."""
        return web.json_response({"running": len(self._services.tasks)}, status=503 if self.draining else 200)

    async def _connect(self, request: web.Request) -> web.Response:
        connection_id = _connection_id(request)
        if (identity := _identity(request)) is None:
            raise web.HTTPUnauthorized
        try:
            await self._services.store.add_connection(connection_id, *identity)
        except StoreError as error:
            explain(error, self._services.metrics)
        shopper, expiry = identity
        task = asyncio.create_task(
            self._end_at(expiry, self._services.gateway.connection(connection_id, shopper))
        )
        self._expiries.add(task)
        task.add_done_callback(self._expiries.discard)
        return web.Response()

    async def _message(self, request: web.Request) -> web.Response:
        connection_id, services = _connection_id(request), self._services
        body = await request.read()
        try:
            shopper, expiry = (
                _identity(request) or await services.store.connection(connection_id) or ("", 0.0)
            )
        except StoreError as error:
            await services.gateway.connection(connection_id, "").send(
                explain(error, services.metrics).frame()
            )
            return web.Response()
        connection = services.gateway.connection(connection_id, shopper)
        work = self._actions.handle(body, connection) if expiry > time.time() else _dismiss(connection)
        # The work must not end with this request, if the gateway gives up on it or the task shuts down.
        await asyncio.wait([services.tasks.start(work)])
        response = web.Response()
        if self.draining:
            response.force_close()  # Or a connection that is kept alive would bring chats until the end.
        return response

    async def _disconnect(self, request: web.Request) -> web.Response:
        connection_id = _connection_id(request)
        await self._services.signals.send(signals.gone(connection_id))
        with suppress(StoreError):
            await self._services.store.remove_connection(connection_id)
        return web.Response()

    async def _end_at(self, expiry: float, connection: Connection) -> None:
        """The gateway checks a token only once. If this task stops first, the next message is refused."""
        left = asyncio.Event()
        with self._services.signals.on(signals.gone(connection.id), left.set):
            try:
                async with asyncio.timeout(min(expiry - time.time(), CONNECTION_SECONDS)):
                    await left.wait()
            except TimeoutError:
                await _dismiss(connection)

    async def _stop_expiries(self, _: web.Application) -> None:
        for task in self._expiries:
            task.cancel()


async def _dismiss(connection: Connection) -> None:
    await connection.send(ChatError(Code.UNAUTHORIZED, "Your sign-in has expired. Sign in again.").frame())
    await connection.close()


def _connection_id(request: web.Request) -> str:
    request_id.set(request.headers.get("requestId") or uuid.uuid4().hex)
    if not (connection_id := request.headers.get("connectionId")):
        raise web.HTTPBadRequest(text="The connectionId header is missing.")
    return connection_id


def _identity(request: web.Request) -> tuple[str, float] | None:
    """The gateway sets these headers from the authorizer's answer. Nothing in a frame names a shopper."""
    try:
        shopper, expiry = request.headers["shopper"], float(request.headers["expiresAt"])
    except (KeyError, ValueError):
        return None
    return (shopper, expiry) if shopper and math.isfinite(expiry) else None
