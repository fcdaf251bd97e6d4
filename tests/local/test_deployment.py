"""The running deployment from outside: routing, tokens, the page and the terminal commands."""

import asyncio
import json
import signal
import time
import urllib.error
import urllib.request
from collections import defaultdict

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import rsa

from mangaassist.client import ChatClient, ConnectionLostError, RefusedError
from mangaassist.local.harness import wait_until


async def test_conversations_spread_over_both_instances_and_each_keeps_to_one(local, shopper):
    async def converse(number):
        async with local.client(f"{shopper}-{number % 8}") as client:
            for text in ("a horror story", "now a romance", "anything"):
                assert (await client.chat(f"{text} {shopper}/{number}", f"c{number}")).done

    for first in range(0, 24, 8):
        await asyncio.gather(*map(converse, range(first, first + 8)))

    homes = defaultdict(list)
    for instance, engine in enumerate(local.engines()):
        for request in engine["requests"]:
            if shopper in (tag := request.get("messages", [{"content": "-"}])[-1]["content"].split()[-1]):
                homes[tag].append(instance)
    assert len(homes) == 24
    assert {tuple(visits) for visits in homes.values()} == {(0, 0, 0), (1, 1, 1)}


@pytest.fixture
def reissue(local, shopper):
    """A real token with some claims changed, signed by the pool's own key unless another is given."""
    real = local.token(shopper)
    claims, header = jwt.decode(real, options={"verify_signature": False}), jwt.get_unverified_header(real)
    pools_key = (local.home / "aws" / "state" / "cognito-rsa-key.pem").read_text()

    def sign(key=pools_key, algorithm="RS256", **changes):
        return jwt.encode(claims | changes, key, algorithm, headers={"kid": header["kid"]})

    return sign


async def test_bad_tokens_are_refused_at_the_gateway_and_never_logged(local, reissue):
    async with ChatClient(local.websocket_url, reissue()) as client:
        assert await client.request("ping") == {"type": "pong"}
    bad = {
        "expired": reissue(exp=int(time.time()) - 5),
        "forged": reissue(key=rsa.generate_private_key(65537, 2048)),
        "wrong audience": reissue(client_id="another-app"),
        "wrong issuer": reissue(iss="https://issuer.invalid"),
        "alg none": reissue(key=None, algorithm="none"),
        "shared secret": reissue(key="k" * 32, algorithm="HS256"),
        "garbage": "not.a.token",
        "missing": "",
    }
    for name, token in bad.items():
        with pytest.raises(RefusedError, match="401" if name == "missing" else "403"):
            async with ChatClient(local.websocket_url, token):
                pass
    logs = local.log("")
    assert not any(token in logs for token in (*filter(None, bad.values()), reissue()))


async def test_a_token_that_expires_ends_its_connection(local, reissue):
    async with ChatClient(local.websocket_url, reissue(exp=int(time.time()) + 4)) as client:
        assert (await client.receive())["code"] == "unauthorized"
        with pytest.raises(ConnectionLostError):
            await client.receive()


def test_the_supervisor_replaces_a_dead_service_and_status_shows_one_that_stays_down(local):
    before = local.services()["gateway"].process
    local.send_signal("gateway", signal.SIGKILL)
    wait_until(lambda: local.services()["gateway"].process != before, "a new gateway")
    local.start("gateway")

    local.stop("redis")
    done = local.cli("--json", "status")
    status = json.loads(done.stdout)
    assert done.returncode == 1
    assert [(each["name"], each["pid"]) for each in status["services"] if not each["healthy"]] == [
        ("redis", None)
    ]
    assert (status["websocket_url"], status["page_url"]) == (local.websocket_url, local.page_url)


def fetch(url, **headers):
    try:
        with urllib.request.urlopen(urllib.request.Request(url, headers=headers)) as response:
            return response.status, response.read()
    except urllib.error.HTTPError as error:
        return error.code, error.read()


async def test_the_page_signs_in_its_own_visitors_and_nobody_elses(local, shopper):
    page = local.page_url.rstrip("/")
    settings = json.loads(fetch(f"{page}/config.json")[1])
    sign_in = f"{page}{settings['auth']['local_token_url']}?user={shopper}"
    async with ChatClient(settings["websocket_url"], json.loads(fetch(sign_in)[1])["token"]) as client:
        assert (await client.prefer(settings["genres"]))["type"] == "ack"

    assert b"<html" in fetch(f"{page}/")[1]
    assert fetch(f"{page}/../app.py")[0] == fetch(f"{page}/%2e%2e/app.py")[0] == 404
    assert fetch(f"{page}/token?user=")[0] == 400
    for foreign in (
        {"Origin": "https://shop.invalid"},
        {"Host": "shop.invalid:80"},
        {"Sec-Fetch-Site": "cross-site"},
    ):
        assert fetch(sign_in, **foreign)[0] == 403


def test_chat_prints_one_json_value_and_a_piped_conversation_is_kept(local, shopper):
    local.script(reply=["Read", "\x1b[2J this"])
    done = local.cli("--json", "chat", "--user", shopper, "--conversation", "c", "hello")
    reply = json.loads(done.stdout)
    assert (done.returncode, reply["text"], reply["finish_reason"]) == (0, "Read\x1b[2J this", "stop")
    assert {"adapter", "sources", "usage"} <= reply.keys()

    lines = f"\ufeff/prefer Shōnen\r\n\r\n続きは {shopper}\r\n"
    done = local.cli("chat", "--user", shopper, "--conversation", "c", stdin=lines)
    assert done.stdout.startswith(f"Read\\x1b[2J this\n[{local.versions['shonen']}]")
    asked = [r["messages"] for engine in local.engines() for r in engine["requests"] if shopper in str(r)]
    assert [message["role"] for message in asked[-1]] == ["system", "user", "assistant", "user"]


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (["token", "two words"], "no spaces"),
        (["chat", " "], "empty"),
        (["chat", "a" * 5000], "Shorten"),
        (["chat", "a" * 40_000], "Shorten"),
    ],
)
def test_bad_input_is_explained_with_status_2(local, arguments, says):
    done = local.cli(*arguments)
    assert (done.returncode, says in done.stderr, "Traceback" in done.stderr) == (2, True, False)
