"""Redis fails over: two real servers, with TLS and a password, behind one address."""

import asyncio
import contextlib
import subprocess
import time

import pytest
from redis.asyncio import Redis
from redis.exceptions import RedisError

from mangaassist.chat import redis_link, signals
from mangaassist.chat.redis_link import RedisLink
from mangaassist.chat.signals import Signals
from mangaassist.chat.tasks import stop
from mangaassist.local import installs
from mangaassist.local.processes import LOOPBACK, free_port
from mangaassist.telemetry.metrics import Metrics
from tests.support.chat_system import eventually
from tests.support.tls import tls_for

PASSWORD = "a-password-for-tests"
WRITE = "return redis.call('INCR', KEYS[1])"


class Forwarder:
    """Like ElastiCache's primary endpoint: a new connection follows `port`, and an open one stays."""

    def __init__(self, port):
        self.port, self.silent = port, set()

    async def serve(self, reader, writer):
        port = self.port
        with contextlib.closing(writer), contextlib.suppress(OSError):
            far_reader, far_writer = await asyncio.open_connection(LOOPBACK, port)
            await asyncio.gather(self._copy(port, reader, far_writer), self._copy(port, far_reader, writer))

    async def _copy(self, port, reader, writer):
        with contextlib.closing(writer):
            while data := await reader.read(65536):
                if port not in self.silent:
                    writer.write(data)


@pytest.fixture
async def pair(tmp_path):
    """Each server's port and a client of it, and the URL that reaches a port."""
    tls_for("localhost", tmp_path)

    def url(port):
        return f"rediss://localhost:{port}?ssl_ca_certs={tmp_path / 'cert.pem'}"

    async with contextlib.AsyncExitStack() as stack:
        servers = {}
        for port in (free_port(), free_port()):
            flags = (
                f"--bind {LOOPBACK} --port 0 --tls-port {port} --tls-auth-clients no --tls-replication yes"
            )
            flags += " --tls-cert-file cert.pem --tls-key-file key.pem --tls-ca-cert-file cert.pem"
            flags += f" --requirepass {PASSWORD} --masterauth {PASSWORD} --dbfilename {port}.rdb"
            process = await asyncio.create_subprocess_exec(
                installs.redis_server(print), *flags.split(), cwd=tmp_path, stdout=subprocess.DEVNULL
            )
            stack.push_async_callback(process.wait)
            stack.callback(process.kill)
            servers[port] = await stack.enter_async_context(Redis.from_url(url(port), password=PASSWORD))
            await until(lambda port=port: servers[port].ping())
        yield servers, url


async def until(answer):
    async with asyncio.timeout(30):
        while True:
            with contextlib.suppress(RedisError):
                if await answer():
                    return
            await asyncio.sleep(0.05)


@pytest.mark.parametrize("old_primary", ["demoted", "silent"])
async def test_calls_and_signals_follow_a_failover(pair, monkeypatch, old_primary):
    for module in (redis_link, signals):
        monkeypatch.setattr(module, "REST_SECONDS", 0.1)
    servers, url = pair
    old, new = servers
    await servers[new].replicaof(LOOPBACK, old)
    forwarder = Forwarder(old)
    async with await asyncio.start_server(forwarder.serve, LOOPBACK, 0) as front:
        link = RedisLink(url(front.sockets[0].getsockname()[1]), PASSWORD, 1.5, Metrics("test"))
        script, word, heard = link.client.register_script(WRITE), Signals(link), []
        listening = asyncio.create_task(word.run())

        async def twelve_writes():
            return all(await asyncio.gather(*(link.call(lambda: script(["n"])) for _ in range(12))))

        await until(twelve_writes)
        await eventually(lambda: word.connected)

        await servers[new].replicaof("NO", "ONE")
        forwarder.port, before = new, link.outages
        if old_primary == "demoted":
            await servers[old].replicaof(LOOPBACK, new)
        else:
            forwarder.silent.add(old)
        assert await link.call(lambda: script(["n"])) is None
        await until(twelve_writes)
        assert int(await servers[new].get("n")) >= 12
        assert link.outages - before < 4, "each stale connection cost an outage of its own"

        with word.on("hello", lambda: heard.append(1)):
            await until(lambda: servers[new].publish("chat:signals", "hello"))
            await eventually(lambda: heard)
        await stop(listening)
        await link.client.aclose()


async def test_a_command_that_redis_refuses_is_no_outage(redis_url, capsys):
    link = RedisLink(redis_url, None, 10, Metrics("test"))
    for refused in (lambda: link.client.xrange("any", f"{2**64}-0"), lambda: link.client.set("any", None)):
        assert await link.call(refused) is None
        assert await link.call(link.client.ping)
    await link.client.aclose()
    printed = capsys.readouterr().out
    assert (printed.count('"RejectedCalls":1'), "CacheFailures" in printed) == (2, False)


async def test_a_task_whose_own_core_is_full_does_not_take_redis_for_down(redis_url):
    link = RedisLink(redis_url, None, 0.1, Metrics("test"))

    async def hog():
        while True:
            time.sleep(0.05)  # noqa: ASYNC251
            await asyncio.sleep(0)

    hogging = asyncio.create_task(hog())
    pong = await link.call(link.client.ping)
    await stop(hogging)
    await link.client.aclose()
    assert (pong, link.outages) == (True, 0)
