"""The SageMaker front, as boto3 sees it."""

import asyncio
import contextlib
import json
from types import SimpleNamespace

import boto3
import pytest
from botocore.config import Config
from botocore.exceptions import ClientError, EventStreamError

from mangaassist.local.standins.sagemaker import Endpoint, choose, front_app
from mangaassist.local.standins.scripted import Script, ScriptedEngine, reply_tokens
from mangaassist.local.standins.targets import Target
from mangaassist.local.standins.web import serving

REQUEST = {"model": "base", "messages": [{"role": "user", "content": "hello"}], "stream": True}


@contextlib.asynccontextmanager
async def front(script=None, **settings):
    engine = ScriptedEngine(script)
    async with contextlib.AsyncExitStack() as container:
        instance = await container.enter_async_context(serving(engine.app()))
        async with serving(front_app(Endpoint(name="manga", instances=[instance], **settings))) as url:
            once = Config(retries={"total_max_attempts": 1})
            runtime = boto3.client("sagemaker-runtime", endpoint_url=url, config=once)

            def stream(name="manga", body=None, **more):
                call = runtime.invoke_endpoint_with_response_stream
                return call(EndpointName=name, Body=body or json.dumps(REQUEST), **more)["Body"]

            def parts(**given):
                return asyncio.to_thread(lambda: [event["PayloadPart"]["Bytes"] for event in stream(**given)])

            yield SimpleNamespace(
                url=url, engine=engine, runtime=runtime, stream=stream, parts=parts, container=container
            )


async def refusal(awaitable):
    with pytest.raises(ClientError) as caught:
        await awaitable
    response = caught.value.response
    return (
        response["ResponseMetadata"]["HTTPStatusCode"],
        response["Error"]["Code"],
        response.get("OriginalStatusCode"),
    )


async def test_a_stream_arrives_whole_in_parts_that_are_cut_inside_events():
    async with front(Script(tokens=200, token_seconds=0.002)) as f:
        parts = await f.parts()

    *events, last = b"".join(parts).decode().removesuffix("\n\n").split("\n\n")
    deltas = [json.loads(event.removeprefix("data: "))["choices"][0]["delta"] for event in events]
    assert [delta["content"] for delta in deltas[:-1]] == reply_tokens("hello", 200)
    assert last == "data: [DONE]"
    assert any(not part.endswith(b"\n\n") for part in parts)


async def test_a_plain_call_and_the_endpoints_description():
    async with front(Script(tokens=1)) as f:
        body = json.dumps(REQUEST | {"stream": False})
        answer = await asyncio.to_thread(f.runtime.invoke_endpoint, EndpointName="manga", Body=body)
        assert json.load(answer["Body"])["choices"][0]["message"]["content"] == "hello"
        describe = boto3.client("sagemaker", endpoint_url=f.url).describe_endpoint
        endpoint = await asyncio.to_thread(describe, EndpointName="manga")
        assert endpoint["ProductionVariants"][0]["CurrentInstanceCount"] == 1
        assert await refusal(asyncio.to_thread(describe, EndpointName="x")) == (
            400,
            "ValidationException",
            None,
        )


@pytest.mark.parametrize(("fault", "original"), [("throttle", 429), ("refuse", 500)])
async def test_a_containers_refusal_is_a_424(fault, original):
    async with front(Script(fault=fault)) as f:
        assert await refusal(f.parts()) == (424, "ModelError", original)


async def test_a_wrong_name_or_an_oversized_body_never_reaches_a_container():
    async with front() as f:
        assert await refusal(f.parts(name="other")) == (400, "ValidationError", None)
        assert await refusal(f.parts(body=b" " * (6 * 2**20 + 1))) == (400, "ValidationError", None)
        assert not f.engine.requests


async def test_an_endpoint_with_no_live_instance_is_unavailable():
    async with front() as f:
        await f.container.aclose()
        await refusal(f.parts())
        assert await refusal(f.parts()) == (503, "ServiceUnavailable", None)


@pytest.mark.parametrize(("fault", "says"), [("cut", "connection was closed"), ("hang", "took too long")])
async def test_a_broken_or_endless_stream_raises_while_iterating(fault, says):
    async with front(Script(fault=fault, fault_after=2), stream_seconds=1.5) as f:
        with pytest.raises(EventStreamError, match=f"ModelStreamError.*{says}"):
            await f.parts()


async def test_hanging_up_aborts_the_generation():
    async with front(Script(tokens=10_000, token_seconds=0.02)) as f:
        events = await asyncio.to_thread(f.stream)
        events.close()
        async with asyncio.timeout(20):
            while not f.engine.aborted:  # noqa: ASYNC110
                await asyncio.sleep(0.01)
        assert f.engine.running == 0


def test_routing_follows_the_id_and_the_prefix_until_the_threshold():
    instances = [Target(f"http://127.0.0.1:{port}") for port in (1, 2, 3)]
    endpoint = Endpoint(name="manga", instances=[], prefix_length=4, concurrency_threshold=5)

    def homes(among, body=b"same"):
        return [choose(endpoint, among, f"id{number}", body).url for number in range(90)]

    usual = homes(instances)
    assert all(usual.count(instance.url) > 15 for instance in instances)
    assert homes(instances, b"same, then anything") == usual != homes(instances, b"other")
    fewer = homes(instances[:2])
    assert all(before in (after, instances[2].url) for before, after in zip(usual, fewer, strict=True))
    instances[0].outstanding, instances[1].outstanding = 5, 1
    assert homes(instances) == [instances[2].url if url == instances[0].url else url for url in usual]
