"""The HTTP side that API Gateway calls: one request for each connect, message and disconnect."""

import asyncio
import logging
import math
import time
import uuid
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from http import HTTPStatus

from aiohttp import web

from mangaassist.aws.dynamo import StoreError
from mangaassist.chat import signals
from mangaassist.chat.access.conduct import SHUT_OUT_SECONDS, Conduct
from mangaassist.chat.access.watcher import AccessWatcher
from mangaassist.chat.actions import Dispatcher
from mangaassist.chat.admission import RateLimit
from mangaassist.chat.failures import explain
from mangaassist.chat.gateway import Connection, Gateway
from mangaassist.chat.protocol import CONNECTION_SECONDS, ChatError, Code, Reason, blocked
from mangaassist.chat.signals import Signals
from mangaassist.chat.store import ChatStore
from mangaassist.chat.tasks import Tasks
from mangaassist.telemetry.logs import fields, request_id
from mangaassist.telemetry.metrics import Metric, Metrics

_MESSAGE_BYTES = 128 * 1024
_IDENTITY = ("connectionId", "shopper", "expiresAt")
log = logging.getLogger(__name__)


@dataclass(kw_only=True)
class GatewayServer:
    dispatcher: Dispatcher
    gateway: Gateway
    store: ChatStore
    signals: Signals
    tasks: Tasks
    metrics: Metrics
    access: AccessWatcher
    conduct: Conduct
    connects: RateLimit
    rest_routes: list[web.RouteDef]
    """Callers' own headers reach these, so none of them reads an identity."""
    draining: bool = False
    _expiries: set[asyncio.Task[None]] = field(default_factory=set, init=False)
    _dismissed: deque[str] = field(default_factory=lambda: deque(maxlen=256), init=False)

    def application(self) -> web.Application:
        application = web.Application(client_max_size=2 * _MESSAGE_BYTES)
        application.router.add_get("/health", self._health)
        application.router.add_post("/connect", self._connect)
        application.router.add_post("/message", self._message)
        application.router.add_post("/disconnect", self._disconnect)
        application.router.add_routes(self.rest_routes)
        application.on_cleanup.append(self._stop_expiries)
        return application

    async def _health(self, _: web.Request) -> web.Response:
        """Replacing a task mends no store, so health depends on none."""
        return web.json_response({"running": len(self.tasks)}, status=503 if self.draining else 200)

    async def _connect(self, request: web.Request) -> web.Response:
        """Refusals are returned, since each one raised would leave a cycle, and a flood piles those up."""
        connection_id = _connection_id(request)
        if (identity := _identity(request)) is None:
            return web.Response(status=HTTPStatus.UNAUTHORIZED)
        shopper, expiry = identity
        if self.access.blocks(shopper):
            return web.Response(status=HTTPStatus.FORBIDDEN)
        if self.conduct.floods(shopper) or self.connects.take(shopper):
            return web.Response(status=HTTPStatus.TOO_MANY_REQUESTS)
        try:
            await self.store.add_connection(connection_id, *identity)
        except StoreError as error:
            explain(error, self.metrics)
        task = asyncio.create_task(self._end_at(expiry, self.gateway.connection(connection_id, shopper)))
        self._expiries.add(task)
        task.add_done_callback(self._expiries.discard)
        return web.Response()

    async def _message(self, request: web.Request) -> web.Response:
        connection_id = _connection_id(request)
        body = await request.read()
        try:
            shopper, expiry = _identity(request) or await self.store.connection(connection_id) or ("", 0.0)
        except StoreError as error:
            await self.gateway.connection(connection_id, "").send(explain(error, self.metrics).frame())
            return web.Response()
        connection = self.gateway.connection(connection_id, shopper)
        # The work must not end with this request, if the gateway gives up on it or the task shuts down.
        await asyncio.wait([self.tasks.start(self._handle(body, connection, expiry))])
        response = web.Response()
        if self.draining:
            response.force_close()  # Or a connection that is kept alive would bring chats until the end.
        return response

    async def _handle(self, body: bytes, connection: Connection, expiry: float) -> None:
        if not (refusal := self._refusal(connection.shopper, expiry)):
            await self.dispatcher.handle(body, connection)
            refusal = _flooding() if self.conduct.floods(connection.shopper) else None
        if refusal:
            await self._dismiss(connection, refusal)

    def _refusal(self, shopper: str, expiry: float) -> ChatError | None:
        if expiry <= time.time():
            return _expired()
        if self.access.blocks(shopper):
            return blocked()
        return _flooding() if self.conduct.floods(shopper) else None

    async def _dismiss(self, connection: Connection, why: ChatError) -> None:
        """Once, though a flood's frames go on arriving for a while."""
        if connection.id in self._dismissed:
            return
        self._dismissed.append(connection.id)
        if why.reason is Reason.FLOOD:
            log.warning("closing a socket that floods", extra=fields(shopper=connection.shopper))
            self.metrics.count(Metric.FLOODS)
        await connection.send(why.frame())
        await connection.close()

    async def _disconnect(self, request: web.Request) -> web.Response:
        connection_id = _connection_id(request)
        await self.signals.send(signals.gone(connection_id))
        with suppress(StoreError):
            await self.store.remove_connection(connection_id)
        return web.Response()

    async def _end_at(self, expiry: float, connection: Connection) -> None:
        """The gateway checks a token only once. If this task stops first, the next message is refused."""
        over = asyncio.Event()
        with (
            self.signals.on(signals.gone(connection.id), over.set),
            self.signals.on(signals.blocked(connection.shopper), over.set),
            suppress(TimeoutError),
        ):
            async with asyncio.timeout(min(expiry - time.time(), CONNECTION_SECONDS)):
                await over.wait()
        if self.access.blocks(connection.shopper):
            await self._dismiss(connection, blocked())
        elif not over.is_set():
            await self._dismiss(connection, _expired())

    async def _stop_expiries(self, _: web.Application) -> None:
        for task in self._expiries:
            task.cancel()


def _expired() -> ChatError:
    return ChatError(Code.UNAUTHORIZED, "Your sign-in has expired. Sign in again.")


def _flooding() -> ChatError:
    message = "Too many requests were sent without waiting. Connect again in a minute."
    return ChatError(Code.RATE_LIMITED, message, SHUT_OUT_SECONDS, Reason.FLOOD)


def _connection_id(request: web.Request) -> str:
    request_id.set(request.headers.get("requestId") or uuid.uuid4().hex)
    if any(len(request.headers.getall(name, ())) > 1 for name in _IDENTITY):
        raise web.HTTPBadRequest(text="Only the gateway may say who a shopper is.")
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
