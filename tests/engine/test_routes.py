"""What SageMaker can and cannot ask of the container."""

import asyncio
import json

import aiohttp
import pytest
from aiohttp import web

from containers.vllm.server import _as_base
from mangaassist.local.standins.scripted import Script, ScriptedEngine
from tests.engine.conftest import MESSAGES, until


def events(raw):
    return [json.loads(line[6:]) for line in raw.split(b"\n") if line.startswith(b"data: {")]


async def test_nothing_administrative_is_served(launch):
    engine = ScriptedEngine()
    launcher = await launch(engine.app())
    for path in ("/v1/load_lora_adapter", "/v1/unload_lora_adapter", "/v1/models", "/adapters", "/metrics"):
        for method in ("GET", "POST"):
            body = {"lora_name": "x", "lora_path": "x"}
            async with launcher.session.request(method, launcher.url(path), json=body) as answer:
                assert answer.status == 404
    assert engine.adapters == {}


async def test_a_bad_body_is_refused_with_its_reason_and_never_reaches_the_engine(launch):
    engine = ScriptedEngine()
    launcher = await launch(engine.app())
    seen = len(engine.requests)
    cases = [
        (b"", 400, "JSON"),
        (b"\xff{", 400, "JSON"),
        (b"[" * 100_000, 400, "JSON"),
        (b"[]", 400, "messages"),
        (b'{"model": "base"}', 400, "messages"),
        (b'{"model": 3, "messages": []}', 400, "model"),
        (b'{"model": "../../etc", "messages": []}', 404, "not the name"),
        (bytearray(7 * 2**20), 413, "6 MiB"),
    ]
    for body, status, reason in cases:
        async with launcher.session.post(launcher.url("/invocations"), data=body) as answer:
            assert answer.status == status
            assert reason in (await answer.json())["error"]["message"]
    assert len(engine.requests) == seen


async def test_a_body_padded_for_routing_streams_whole(launch):
    launcher = await launch(ScriptedEngine(Script(reply=("進撃", "の巨人"))).app())
    body = "{" + " " * 1024 + json.dumps({"model": "base", "messages": MESSAGES, "stream": True})[1:]
    async with launcher.session.post(launcher.url("/invocations"), data=body) as answer:
        raw = await answer.read()
    assert answer.content_type == "text/event-stream" and raw.endswith(b"[DONE]\n\n")
    assert [event["choices"][0]["delta"].get("content") for event in events(raw)] == ["進撃", "の巨人", None]


async def test_a_server_with_only_three_routes_answers_as_the_base_and_refuses_adapters(launch, rig):
    @web.middleware
    async def only_three(request, handler):
        if request.path not in ("/health", "/v1/models", "/v1/chat/completions"):
            raise web.HTTPNotFound
        return await handler(request)

    version, app = rig.seed(), ScriptedEngine(Script(reply=('"model":"x"',)), base="Qwen/Qwen2.5").app()
    app.middlewares.append(only_three)
    launcher = await launch(app)
    async with launcher.post(model="base", messages=MESSAGES, stream=True) as answer:
        chunks = events(await answer.read())
    assert {chunk["model"] for chunk in chunks} == {"base"}
    assert chunks[0]["choices"][0]["delta"]["content"] == '"model":"x"'
    status, answer = await launcher.ask(version)
    assert (status, answer["error"]["code"]) == (404, "adapter_unavailable")


async def test_the_base_is_renamed_wherever_the_bytes_are_cut():
    raw = b'data: {"model": "a/b","c":1}\n\ndata: {"model":"a/b"}'

    async def cut(at):
        yield raw[:at]
        yield raw[at:]

    for at in range(len(raw)):
        renamed = b"".join([chunk async for chunk in _as_base(cut(at))])
        assert renamed == b'data: {"model":"base","c":1}\n\ndata: {"model":"base"}'


@pytest.mark.parametrize("first_token_seconds", [0, 300])
async def test_a_caller_that_leaves_ends_the_generation(launch, first_token_seconds):
    engine = ScriptedEngine()
    launcher = await launch(engine.app())
    engine.change(tokens=2000, token_seconds=300, first_token_seconds=first_token_seconds)
    async with launcher.post(model="base", messages=MESSAGES, stream=True) as answer:
        if not first_token_seconds:
            await answer.content.readline()
        assert engine.running == 1
        answer.close()

    async def aborted():
        return (engine.running, engine.aborted) == (0, 1)

    await until(aborted)


async def test_a_stream_that_breaks_upstream_breaks_downstream(launch):
    engine = ScriptedEngine()
    launcher = await launch(engine.app())
    engine.change(fault="cut", fault_after=2)
    async with launcher.post(model="base", messages=MESSAGES, stream=True) as answer:
        with pytest.raises(aiohttp.ClientPayloadError):
            await answer.read()


async def test_the_engine_s_own_refusal_keeps_its_status(launch):
    engine = ScriptedEngine()
    launcher = await launch(engine.app())
    engine.change(fault="throttle")
    assert (await launcher.ask())[0] == 429


async def test_a_running_reply_finishes_after_the_signal_to_stop(launch):
    engine = ScriptedEngine()
    launcher = await launch(engine.app())
    engine.change(tokens=5, token_seconds=0.05)
    async with launcher.post(model="base", messages=MESSAGES, stream=True) as answer:
        launcher.stop.set()
        assert (await answer.read()).endswith(b"[DONE]\n\n")
    await asyncio.wait_for(launcher.task, 30)
