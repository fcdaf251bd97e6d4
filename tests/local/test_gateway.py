"""The gateway keeps API Gateway's limits and status codes, checked with a real socket and with boto3."""

import asyncio
import contextlib
import json
import struct
from types import SimpleNamespace

import aiohttp
import boto3
import pytest
from aiohttp import web
from botocore.exceptions import ClientError
from hypothesis import given
from hypothesis import strategies as st

from mangaassist.local.standins.gateway.api import Api, Authorizer, Integration, judge
from mangaassist.local.standins.gateway.frames import FrameSizes
from mangaassist.local.standins.gateway.server import gateway_app
from mangaassist.local.standins.web import healthy, serving

HEADERS = {
    "connectionId": "context.connectionId",
    "shopper": "context.authorizer.principalId",
    "expiresAt": "context.authorizer.expires_at",
    "misspelt": "$context.connectionId",
    "literal": "'yes'",
    "query": "route.request.querystring.token",
}
ARN = "arn:aws:execute-api:us-east-1:000000000000:local/chat/$connect"


def policy(effect="Allow", resource=ARN, **context):
    statement = {"Action": "execute-api:Invoke", "Effect": effect, "Resource": resource}
    return {"principalId": "alice", "policyDocument": {"Statement": [statement]}, "context": context}


@contextlib.asynccontextmanager
async def system(on_connect=None, *, route=None, **settings):
    seen, authorized = asyncio.Queue(), []

    async def authorize(request):
        authorized.append(event := await request.json())
        effect = "Allow" if event["queryStringParameters"]["token"] == "good" else "Deny"
        return web.json_response(policy(effect, event["methodArn"], expires_at=123))

    async def backend(request):
        body = await request.text()
        seen.put_nowait(
            SimpleNamespace(path=request.path, headers=request.headers, body=body, host=request.host)
        )
        if request.path == "/connect" and on_connect:
            return await on_connect(request, parts)
        await asyncio.sleep(30 if body == "slow" else 0)
        return web.Response(text="backend's answer")

    def backend_app():
        app = web.Application()
        app.add_routes(
            [web.post("/auth", authorize), web.get("/health", healthy), web.post("/{any}", backend)]
        )
        return app

    async with contextlib.AsyncExitStack() as stack:
        second = await stack.enter_async_context(contextlib.AsyncExitStack())
        targets = [await each.enter_async_context(serving(backend_app())) for each in (stack, second)]
        routes = {
            f"${name}": Integration(path=f"/{name}", headers=HEADERS) for name in ("connect", "disconnect")
        }
        routes["$default"] = Integration(path="/message", headers=HEADERS, **(route or {}))
        api = Api(routes=routes, authorizer=Authorizer(url=f"{targets[0]}/auth"), targets=targets, **settings)
        url = await stack.enter_async_context(serving(gateway_app(api))) + "/chat"
        session = await stack.enter_async_context(aiohttp.ClientSession())
        management = boto3.client("apigatewaymanagementapi", endpoint_url=url)

        async def call(operation, **parameters):
            return await asyncio.to_thread(getattr(management, operation), **parameters)

        async def connect():
            socket = await session.ws_connect(url, params={"token": "good"})
            return socket, (await seen.get()).headers["connectionId"]

        parts = SimpleNamespace(
            url=url,
            session=session,
            seen=seen,
            authorized=authorized,
            call=call,
            connect=connect,
            second=second,
        )
        yield parts


async def status_of(awaitable):
    with pytest.raises((ClientError, aiohttp.WSServerHandshakeError)) as caught:
        await awaitable
    if isinstance(caught.value, ClientError):
        return caught.value.response["ResponseMetadata"]["HTTPStatusCode"], caught.value.response["Error"][
            "Code"
        ]
    return caught.value.status


def raw_frame(size, opcode=1, last=True):
    if size < 126:
        length = bytes([0x80 | size])
    else:
        length = struct.pack(">BH", 0xFE, size) if size < 65536 else struct.pack(">BQ", 0xFF, size)
    return bytes([0x80 * last | opcode]) + length + bytes(4) + b"a" * size


async def test_routes_carry_only_the_mapped_headers_and_the_body_unchanged():
    async with system() as s:
        socket = await s.session.ws_connect(s.url, params={"token": "good"}, headers={"shopper": "mallory"})
        await socket.send_str("進撃 not json")
        connect, message = await s.seen.get(), await s.seen.get()
        await socket.close()
        disconnect = await s.seen.get()

    assert [each.path for each in (connect, message, disconnect)] == ["/connect", "/message", "/disconnect"]
    assert message.body == "進撃 not json"
    for request in (connect, message, disconnect):
        assert [request.headers[name] for name in ("shopper", "expiresAt", "literal")] == [
            "alice",
            "123",
            "yes",
        ]
        assert request.headers["connectionId"] == connect.headers["connectionId"]
        assert "misspelt" not in request.headers
    assert connect.headers["query"] == "good"
    assert "query" not in message.headers


async def test_a_missing_token_is_refused_without_the_authorizer_and_a_denied_one_without_the_backend():
    async with system() as s:
        assert await status_of(s.session.ws_connect(s.url)) == 401
        assert s.authorized == []
        assert await status_of(s.session.ws_connect(s.url, params={"token": "bad"})) == 403
        assert s.seen.empty()


@pytest.mark.parametrize(
    ("answer", "status"),
    [
        (policy(), 200),
        (policy(resource=["arn:aws:execute-api:*"]), 200),
        (policy(resource=ARN.replace("chat", "other")), 403),
        (policy("Deny"), 403),
        (policy(nested={"a": 1}), 500),
        ({"errorMessage": "Unauthorized"}, 401),
        ({"errorMessage": "KeyError"}, 500),
        (None, 500),
    ],
)
def test_an_authorizers_answer_is_judged_as_api_gateway_does(answer, status):
    assert judge(answer, ARN)[0] == status


async def test_a_connection_is_gone_until_connect_has_answered_and_connect_can_refuse_it():
    early = []

    async def on_connect(request, s):
        post = s.call("post_to_connection", ConnectionId=request.headers["connectionId"], Data=b"x")
        early.append(await status_of(post))
        return web.Response(status=429)

    async with system(on_connect) as s:
        assert await status_of(s.connect()) == 429
    assert early == [(410, "GoneException")]


async def test_boto3_posts_to_reads_and_closes_a_connection():
    async with system() as s:
        socket, name = await s.connect()
        await s.call("post_to_connection", ConnectionId=name, Data="巨人".encode())
        assert await socket.receive_str() == "巨人"
        assert (await s.call("get_connection", ConnectionId=name))["Identity"]["SourceIp"] == "127.0.0.1"
        oversized = s.call("post_to_connection", ConnectionId=name, Data=b"a" * (128 * 1024 + 1))
        assert await status_of(oversized) == (413, "PayloadTooLargeException")
        assert (await s.session.post(f"{s.url}/@connections/{name}", data="unsigned")).status == 403

        await s.call("delete_connection", ConnectionId=name)
        assert (await socket.receive()).data == 1000
        assert (await s.seen.get()).path == "/disconnect"
        assert await status_of(s.call("get_connection", ConnectionId=name)) == (410, "GoneException")


@pytest.mark.parametrize(
    ("sizes", "accepted"),
    [([32768], True), ([32769], False), ([32768] * 4, True), ([32768] * 4 + [1], False), ([200_000], False)],
)
async def test_frames_over_32_kb_and_messages_over_128_kb_close_with_1009(sizes, accepted):
    async with system() as s:
        socket, _ = await s.connect()
        for number, size in enumerate(sizes):
            socket._writer.transport.write(raw_frame(size, int(number == 0), number == len(sizes) - 1))
        if accepted:
            assert len((await s.seen.get()).body) == sum(sizes)
        else:
            assert (await socket.receive()).data == 1009
            assert (await s.seen.get()).path == "/disconnect"


@given(st.lists(st.sampled_from([0, 1, 125, 126, 300, 70_000]), max_size=5), st.lists(st.integers(1, 400)))
def test_frame_sizes_are_read_wherever_the_bytes_are_cut(sizes, cuts):
    data, reader, found = b"".join(map(raw_frame, sizes)), FrameSizes(), []
    for cut in [*cuts, len(data)]:
        found += reader.feed(data[:cut])
        data = data[cut:]
    assert found == sizes


async def test_a_binary_frame_closes_with_1003():
    async with system() as s:
        socket, _ = await s.connect()
        await socket.send_bytes(b"{}")
        assert (await socket.receive()).data == 1003


@pytest.mark.parametrize("limit", ["idle_seconds", "lifetime_seconds"])
async def test_an_idle_or_old_connection_closes_with_1001(limit):
    async with system(**{limit: 0.2}) as s:
        socket, _ = await s.connect()
        assert (await socket.receive()).data == 1001


@pytest.mark.parametrize("responds", [False, True])
async def test_the_backends_answer_needs_a_route_response_but_its_timeout_is_always_told(responds):
    async with system(route={"responds": responds, "timeout": 1}) as s:
        socket, _ = await s.connect()
        await socket.send_str("quick")
        if responds:
            assert await socket.receive_str() == "backend's answer"
        await socket.send_str("slow")
        assert json.loads(await socket.receive_str())["message"] == "Endpoint request timed out"


async def test_messages_take_turns_over_the_targets_that_are_up():
    async def hosts(s, socket):
        for _ in range(4):
            await socket.send_str("{}")
        return {(await s.seen.get()).host for _ in range(4)}

    async with system() as s:
        socket, _ = await s.connect()
        assert len(await hosts(s, socket)) == 2
        await s.second.aclose()
        assert len(await hosts(s, socket)) == 1


@pytest.mark.parametrize(
    ("message", "route"),
    [
        ('{"action":"chat"}', "chat"),
        ('{"action":"$connect"}', "$default"),
        ("[1]", "$default"),
        ("{", "$default"),
    ],
)
def test_a_route_is_selected_by_the_bodys_field(message, route):
    routes = dict.fromkeys(("chat", "$connect", "$default"), Integration(path="/"))
    assert Api(routes=routes, targets=()).route_for(message) == route
