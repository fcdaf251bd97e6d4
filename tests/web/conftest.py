"""Real Chromium, and the page on its real server with a WebSocket that each test scripts by hand."""

import asyncio
import json
import shutil
from contextlib import AsyncExitStack

import pytest
import pytest_asyncio
from aiohttp import web
from aiohttp.test_utils import TestServer
from playwright.async_api import async_playwright, expect

from mangaassist.config import paths
from mangaassist.local.standins.page import page_app

PATIENCE = 30
expect.set_options(timeout=PATIENCE * 1000)


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def browser():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if program is None:
        pytest.fail("These tests need Chromium on PATH: `apt-get install chromium`.")
    async with async_playwright() as playwright:
        yield await playwright.chromium.launch(executable_path=program, args=["--disable-gpu"])


@pytest_asyncio.fixture(loop_scope="module")
async def page(browser):
    """A script's exception or a breach of the Content-Security-Policy fails the test."""
    async with await browser.new_context() as context:
        page, faults = await context.new_page(), []
        page.on("pageerror", faults.append)
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        yield page
        assert faults == []


class Wire:
    """The server's end of the socket."""

    def __init__(self):
        self.frames, self.tokens, self.socket = asyncio.Queue(), [], None
        self.automatic = {"history": {"type": "history", "messages": []}}
        self.automatic["preferences"] = {"type": "ack", "action": "preferences", "genres": []}
        self.automatic["ping"] = {"type": "pong"}

    async def accept(self, request):
        self.socket = socket = web.WebSocketResponse()
        self.tokens.append(request.query["token"])
        await socket.prepare(request)
        async for message in socket:
            frame = json.loads(message.data)
            if answer := self.automatic.get(frame["action"]):
                await socket.send_json(answer)
            else:
                self.frames.put_nowait(frame)
        return socket

    async def receive(self):
        return await asyncio.wait_for(self.frames.get(), PATIENCE)

    async def send(self, *frames):
        for frame in frames:
            await self.socket.send_json(frame)


@pytest_asyncio.fixture(loop_scope="module")
async def serve():
    async with AsyncExitStack() as servers:

        async def start(app):
            server = TestServer(app)
            await server.start_server(shutdown_timeout=0.1)
            servers.push_async_callback(server.close)
            return str(server.make_url("/"))

        yield start


@pytest_asyncio.fixture(loop_scope="module")
async def wire(serve):
    wire, gateway = Wire(), web.Application()
    gateway.router.add_get("/", wire.accept)
    wire.url = (await serve(gateway)).replace("http", "ws")
    wire.page_url = await serve(
        page_app(paths.project_root() / "web", wire.url, ["horror"], lambda name: name)
    )
    return wire
