"""`/ping` tells whether the engine generates, and the launcher restarts one that has gone wrong."""

import asyncio
import contextlib
import json
import sys

import psutil
import pytest
from aiohttp import web

from containers.vllm.progress import Progress
from mangaassist.errors import MangaAssistError
from mangaassist.local.standins.scripted import Script, ScriptedEngine
from tests.engine.conftest import MESSAGES, until


def emitted(capsys, name):
    lines = [json.loads(line) for line in capsys.readouterr().out.splitlines() if line.startswith('{"_aws"')]
    return [line for line in lines if name in line]


def engine_of(launcher):
    for child in psutil.Process().children():
        with contextlib.suppress(psutil.NoSuchProcess):
            if child.status() != psutil.STATUS_ZOMBIE and str(launcher.control) in child.cmdline():
                return child
    return None


async def restarted(launcher, old):
    async def replaced():
        return engine_of(launcher) not in (None, old)

    await until(replaced)
    await launcher.wait_for_ping(200)


def test_progress_is_owed_from_a_request_until_somebody_gets_a_token():
    now = [0]
    progress = Progress(lambda: now[0])
    now[0] = 100
    assert progress.silent_seconds == 0
    with progress.request():
        now[0] = 105
    with progress.request():
        now[0] = 110
        assert progress.silent_seconds == 10  # The first caller's leaving settled nothing.
        progress.token()
        with progress.request():
            progress.answered()
        now[0] = 112
        assert progress.silent_seconds == 2  # One reply is still open.
        progress.answered()
    now[0] = 999
    assert progress.silent_seconds == 0


async def test_an_open_port_that_never_yields_a_token_never_passes(launch):
    engine = ScriptedEngine(Script(fault="hang"))
    launcher = await launch(engine.app(), ready=False, stall_seconds=0.2)

    async def tried_twice():
        return len(engine.requests) >= 2

    await until(tried_twice)
    assert await launcher.ping() == 503
    assert (await launcher.ask())[1]["error"]["code"] == "engine_unavailable"
    engine.change(fault=None)
    await launcher.wait_for_ping(200)


async def test_a_hang_fails_ping_though_its_callers_have_left_and_recovery_passes_it(launch):
    engine = ScriptedEngine()
    launcher = await launch(engine.app(), stall_seconds=0.5)
    engine.change(fault="hang")
    async with launcher.post(model="base", messages=MESSAGES, stream=True) as answer:
        answer.close()
    await launcher.wait_for_ping(503)
    engine.change(fault=None)
    await launcher.wait_for_ping(200)


async def test_queue_depth_and_kv_use_are_reported(launch, capsys):
    engine = ScriptedEngine()
    await launch(engine.app(), metrics_seconds=0.05)
    engine.running = 250

    async def reported():
        lines = emitted(capsys, "EngineKvUse")
        return (25, 250, 0) in [(e["EngineKvUse"], e["EngineRunning"], e["EngineQueueDepth"]) for e in lines]

    await until(reported)


async def test_the_share_of_drafts_kept_is_reported_for_each_interval_with_drafts(launch, capsys):
    counts = [(0, 0), (100, 40), (100, 40), (300, 60), (10, 5), (20, 14)]

    @web.middleware
    async def with_drafts(request, handler):
        if request.path != "/metrics" or not counts:
            return await handler(request)
        named = zip(("draft", "accepted"), counts.pop(0), strict=True)
        lines = (f'vllm:spec_decode_num_{name}_tokens_total{{engine="0"}} {n}.0\n' for name, n in named)
        return web.Response(text="".join(lines))

    app, shares = ScriptedEngine().app(), []
    app.middlewares.append(with_drafts)
    await launch(app, metrics_seconds=0.02)

    async def reported():
        shares.extend(line["EngineDraftAcceptance"] for line in emitted(capsys, "EngineDraftAcceptance"))
        return len(shares) >= 3

    await until(reported)
    assert shares == [40, 10, 90]


async def test_an_engine_that_dies_comes_back_with_the_live_adapters(launch, rig, capsys):
    version = rig.seed()
    launcher = await launch()
    old = engine_of(launcher)
    old.kill()
    await restarted(launcher, old)
    assert list((await launcher.script())["adapters"]) == [version]
    assert len(emitted(capsys, "EngineRestarts")) == 1


@pytest.mark.parametrize("fault", [{"fault": "hang"}, {"surprise": {"base": 9999}}])
async def test_an_idle_engine_that_hangs_or_stops_giving_numbers_is_restarted(launch, fault):
    launcher = await launch(stall_seconds=0.5, probe_seconds=0.1)
    old = engine_of(launcher)
    await launcher.script(**fault)
    await restarted(launcher, old)
    assert (await launcher.ask())[0] == 200


async def test_an_adapter_that_overflows_restarts_the_engine_once_and_is_not_tried_again(launch, rig):
    good = rig.seed("romance")
    launcher = await launch(routes_seconds=1000)
    old, bad = engine_of(launcher), rig.seed()
    await launcher.script(surprise={bad: 9999})
    status, answer = await launcher.ask(bad)
    assert status == 404 and "not finite" in answer["error"]["message"]
    await restarted(launcher, old)
    assert (await launcher.ask(bad))[0] == 404
    assert list((await launcher.script())["adapters"]) == [good]


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        ((sys.executable, "-c", "import time; time.sleep(0.3); exit(7)"), "exited with status 7"),
        (("no-such-engine",), "no-such-engine could not be started"),
    ],
)
async def test_an_engine_that_cannot_start_ends_the_launcher_with_the_reason(launch, command, reason):
    with pytest.raises(MangaAssistError, match=reason):
        launcher = await launch(ready=False, machine={"engine_command": command})
        await asyncio.wait_for(launcher.task, 60)
