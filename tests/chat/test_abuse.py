"""Bad frames, limits, admission and expiring tokens."""

import asyncio
import contextlib
import gc
from collections import Counter

import aiohttp
import pytest
from aiohttp import web

from mangaassist.aws.http import AwsHttp
from mangaassist.chat.admission import Admission
from mangaassist.chat.app import orchestrator
from mangaassist.chat.records import Turn
from mangaassist.chat.redis_link import RedisLink
from mangaassist.chat.tasks import stop
from mangaassist.client import ConnectionLostError
from mangaassist.local.processes import free_port
from mangaassist.telemetry.metrics import Metrics
from tests.support.chat_system import eventually

pytestmark = pytest.mark.asyncio(loop_scope="module")
SETTINGS = {
    "slots_per_instance": 2,
    "instances": 2,
    "message_identity": False,
    "limits": {"chats_per_minute": 4, "concurrent_chats": 2, "requests_per_minute": 20},
}


@pytest.mark.parametrize(
    ("frame", "message_id"),
    [
        ("not json", None),
        ("", None),
        ("[1]", None),
        ("[" * 20000, None),
        ('{"action":"chat","id":"m","text":"\\ud800"}', None),
        ({}, None),
        ({"action": ["chat"], "id": "m"}, "m"),
        ({"action": "dance", "id": "m"}, "m"),
        ({"action": "chat", "id": "m"}, "m"),
        ({"action": "chat", "id": "m", "text": " \n"}, "m"),
        ({"action": "chat", "id": "m", "text": 5}, "m"),
        ({"action": "chat", "id": 5, "text": "hi"}, None),
        ({"action": "chat", "id": "m" * 129, "text": "hi"}, None),
        ({"action": "resume", "id": "m", "after": "1"}, "m"),
        ({"action": "resume", "id": "m", "after": -2}, "m"),
        *(({"action": "resume", "id": "m", "after": 2**bits - 1}, "m") for bits in (32, 64)),
        ({"action": "history", "next": "x"}, None),
        ({"action": "preferences", "genres": "horror"}, None),
        ({"action": "preferences", "genres": ["a"] * 33}, None),
        ({"action": "feedback", "id": "m", "helpful": "yes"}, "m"),
    ],
    ids=lambda value: str(value)[:40],
)
async def test_a_bad_frame_gets_an_error_and_leaves_the_connection_usable(system, frame, message_id):
    shopper = await system.shopper()
    await shopper.send(frame)
    error = await shopper.receive()
    assert (error["code"], error.get("id")) == ("bad_request", message_id)
    assert await shopper.request("ping") == {"type": "pong"}


async def test_a_shopper_s_rate_is_limited_across_tasks_but_a_replay_is_not(system):
    shopper = await system.shopper()
    endings = [(await shopper.ask("hello", f"m{n}"))[-1] for n in range(5)]
    assert [ending.get("code") for ending in endings] == [None] * 4 + ["rate_limited"]
    assert 1 <= endings[-1]["retry_after"] <= 60
    assert (await shopper.ask("hello", "m0"))[-1] == endings[0]
    assert (await (await system.shopper()).ask())[-1]["type"] == "done"


async def test_a_flood_of_any_frames_is_limited(system):
    shopper = await system.shopper()
    answers = [await shopper.request("ping") for _ in range(100)]
    assert answers[0] == {"type": "pong"}
    assert "rate_limited" in {answer.get("code") for answer in answers}


async def test_a_shopper_s_running_chats_are_limited(system):
    system.engine.change(first_token_seconds=60)
    shopper = await system.shopper()
    for n in range(3):
        await shopper.start("hello", f"m{n}", conversation=f"c{n}")
    frames = [await shopper.receive() for _ in range(3)]
    assert sorted(frame.get("code", "ack") for frame in frames) == ["ack", "ack", "rate_limited"]


async def spike(system, shoppers):
    system.engine.change(first_token_seconds=60)
    clients = [await system.shopper() for _ in range(shoppers)]
    await asyncio.gather(*(client.start() for client in clients))
    return clients, await asyncio.gather(*(client.receive() for client in clients))


async def test_a_spike_fills_every_instance_s_slots_and_the_rest_are_told_when_to_return(system):
    await eventually(lambda: all(task.admission.capacity == 4 for task in system.tasks))
    clients, answers = await spike(system, 12)
    refused = [client for client, answer in zip(clients, answers, strict=True) if answer["type"] == "error"]
    assert sorted(answer.get("code", "ack") for answer in answers) == ["ack"] * 4 + ["busy"] * 8
    assert all(answer["retry_after"] >= 1 for answer in answers if answer["type"] == "error")
    assert await refused[0].messages() == []

    admitted = next(client for client in clients if client not in refused)
    await admitted.send({"action": "cancel", "id": "m1"})
    await admitted.until()
    system.engine.change(first_token_seconds=0)
    assert (await refused[0].ask("hello", "m1"))[-1]["type"] == "done"


async def test_without_redis_each_task_keeps_to_its_share_and_cancel_still_works(start_system):
    async with start_system(redis=f"redis://127.0.0.1:{free_port()}", slots_per_instance=4) as system:
        clients, answers = await spike(system, 12)
        admitted = [
            client for client, answer in zip(clients, answers, strict=True) if answer["type"] == "ack"
        ]
        assert len(admitted) == 4
        for client in admitted:
            await client.send({"action": "cancel", "id": "m1"})
            assert (await client.until())[-1]["finish_reason"] == "cancelled"
        assert (await admitted[0].request("forget"))["code"] == "unavailable"
        assert await admitted[0].messages() == []


async def test_a_token_that_expires_ends_its_connection(system):
    shopper = await system.shopper(seconds=1)
    assert (await shopper.receive())["code"] == "unauthorized"
    with pytest.raises(ConnectionLostError):
        await shopper.receive()


async def test_a_message_after_expiry_is_refused_by_a_task_that_never_saw_the_connect(system):
    shopper = await system.shopper()
    (item,) = [item for item in system.items() if item.get("shopper") == shopper.name]
    await system.tasks[0].store.add_connection(item["pk"].partition("#")[2], shopper.name, 1)
    with contextlib.suppress(ConnectionLostError):
        await shopper.start()
    assert (await shopper.receive())["code"] == "unauthorized"
    assert not system.engine.requests


async def test_without_redis_tasks_that_scaled_out_keep_to_the_fleet_s_slots(system):
    table = system.tasks[0].env.adapter_table  # Any table in which the system's own two tasks are not listed.
    env = system.tasks[0].env.model_copy(update={"slots_per_instance": 16, "chat_table": table})
    async with AwsHttp() as http:
        down = RedisLink(f"redis://127.0.0.1:{free_port()}", None, 1, Metrics("test"))
        tasks = [Admission(down, http, env) for _ in range(10)]
        loops = [asyncio.create_task(task.run()) for task in tasks]
        await eventually(lambda: sum(item["pk"] == "tasks" for item in system.items("adapter_table")) == 10)
        await stop(*loops)
        turns = [
            Turn(shopper=f"s{n}", id="m", conversation="c", run=f"r{n}", connection="") for n in range(100)
        ]
        verdicts = await asyncio.gather(
            *(tasks[n % 10].admit(turn) for n, turn in enumerate(turns)), return_exceptions=True
        )
    assert Counter(verdict and verdict.code for verdict in verdicts) == {None: 16, "busy": 84}


async def test_a_task_that_has_stopped_leaves_its_share_to_the_others(system, tokenizer):
    def listed():
        return sum(item["pk"] == "tasks" for item in system.items("adapter_table"))

    first, before = system.tasks[0].env, listed()
    env = first.model_copy(update={"port": free_port(), "chat_table": first.adapter_table})
    async with orchestrator(env, tokenizer):
        await eventually(lambda: listed() == before + 1)
    assert listed() == before


async def test_refused_connects_leave_nothing_for_the_garbage_collector(system):
    url = f"http://127.0.0.1:{system.tasks[0].env.port}/connect"
    headers = {"connectionId": "c", "shopper": "hammer", "expiresAt": "1"}

    def requests_kept():
        return sum(type(each) is web.Request for each in gc.get_objects())

    gc.disable()
    try:
        before, statuses = requests_kept(), Counter()
        async with aiohttp.ClientSession() as session:
            for _ in range(300):
                async with session.post(url, headers=headers) as answer:
                    statuses[answer.status] += 1
        kept = requests_kept() - before
    finally:
        gc.enable()
    assert statuses[429] > 200
    assert kept < 100
