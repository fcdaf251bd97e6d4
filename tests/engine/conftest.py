"""The real launcher in this process, with the emulator's bucket and a scripted engine."""

import asyncio
import json
import sys
from contextlib import AsyncExitStack

import aiohttp
import pytest

from containers.vllm.__main__ import serve
from containers.vllm.env import LauncherEnv, MachineEnv
from mangaassist.local.processes import free_port
from mangaassist.local.standins.web import serving
from tests.support.adapter_folders import TINY
from tests.support.adapter_rig import Rig, servers

MESSAGES = [{"role": "user", "content": "hello"}]


async def until(condition, seconds=60):
    async with asyncio.timeout(seconds):
        while not await condition():  # noqa: ASYNC110
            await asyncio.sleep(0.03)


class Launcher:
    def __init__(self, session, rig, folder, machine, settings):
        (folder / "config.json").write_text(json.dumps(TINY))
        self.session, self.port, self.control = session, free_port(), free_port()
        self.adapters = folder / "scratch" / "adapters"
        self.env = LauncherEnv(
            environment="test",
            adapter_bucket=rig.name,
            adapter_table=rig.name,
            engine_flags=(),
            dtype="float32",
            **{"max_lora_rank": 64, **settings},
        )
        scripted = (
            sys.executable,
            "-m",
            "mangaassist.local.standins.scripted",
            "--control-port",
            str(self.control),
        )
        self.machine = MachineEnv(
            port=self.port,
            model_dir=str(folder),
            scratch_dir=str(folder / "scratch"),
            **{"engine_command": scripted, **machine},
        )
        self.stop = asyncio.Event()
        self.task = asyncio.create_task(serve(self.env, self.machine, self.stop))

    async def close(self):
        self.stop.set()
        await asyncio.wait([self.task])

    def url(self, path):
        return f"http://127.0.0.1:{self.port}{path}"

    async def ping(self):
        if self.task.done():
            self.task.result()
        try:
            async with self.session.get(self.url("/ping")) as answer:
                return answer.status
        except aiohttp.ClientConnectionError:
            return None

    async def wait_for_ping(self, status):
        async def reached():
            return await self.ping() == status

        await until(reached)

    def post(self, **body):
        return self.session.post(self.url("/invocations"), json=body)

    async def ask(self, model="base", **body):
        async with self.post(model=model, messages=MESSAGES, **body) as answer:
            return answer.status, await answer.json()

    async def status(self):
        async with self.post(status="adapters") as answer:
            return await answer.json()

    async def script(self, **changes):
        """Change the script of an engine that the launcher started, or with no changes, see what it saw."""
        url = f"http://127.0.0.1:{self.control}/script"
        async with self.session.request("POST" if changes else "GET", url, json=changes or None) as answer:
            return await answer.json()

    def on_disk(self):
        return sorted(path.name for path in self.adapters.iterdir())


@pytest.fixture
def rig(aws, tmp_path):
    with servers() as serve_in_background:
        yield Rig(aws, serve_in_background, tmp_path)


@pytest.fixture
async def launch(rig, tmp_path_factory):
    """`launch(app)` attaches a launcher to that engine. `launch()` has it start a scripted one."""
    async with AsyncExitStack() as stack:
        session = await stack.enter_async_context(aiohttp.ClientSession())

        async def start(app=None, *, ready=True, machine=None, **settings):
            machine = dict(machine or {})
            if app:
                await stack.enter_async_context(serving(app, port := free_port()))
                machine["engine_url"] = f"http://127.0.0.1:{port}"
            launcher = Launcher(session, rig, tmp_path_factory.mktemp("launcher"), machine, settings)
            stack.push_async_callback(launcher.close)
            await launcher.wait_for_ping(200 if ready else 503)
            return launcher

        yield start
