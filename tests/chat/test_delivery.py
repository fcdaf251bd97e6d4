"""Ordering, replay, resume and cancel, with each frame landing on either of two tasks."""

import asyncio
import json

import pytest

from mangaassist.local.standins.scripted import reply_tokens
from tests.support.chat_system import eventually, text_of

pytestmark = pytest.mark.asyncio(loop_scope="module")
SETTINGS = {"timeouts": {"disconnect_grace": 2}, "limits": {"concurrent_chats": 6}}


def expected(text, count=24):
    return "".join(reply_tokens(text, count))


async def test_a_chat_is_acknowledged_streamed_in_order_and_ended_once(system):
    system.engine.change(tokens=50, token_seconds=0.01)
    shopper = await system.shopper()
    ack, *tokens, done = await shopper.ask("a scary ghost story", "m1")
    assert ack == {"type": "ack", "action": "chat", "id": "m1"}
    assert [(t["type"], t["id"], t["attempt"], t["seq"]) for t in tokens] == [
        ("token", "m1", 1, seq) for seq in range(len(tokens))
    ]
    assert text_of(tokens) == expected("story", 50)
    assert len(tokens) < 25
    assert (done["seq"], done["adapter"], done["finish_reason"]) == (len(tokens), None, "stop")
    assert set(done["usage"]) == {"prompt_tokens", "cached_tokens", "completion_tokens"}
    given = system.engine.requests[0]["messages"][-1]["content"]
    assert [f"- {source['title']} (" in given for source in done["sources"]] == [True] * 3
    assert await shopper.is_quiet()


async def test_the_message_is_stored_before_its_ack_and_the_reply_before_done(system):
    shopper, stored = await system.shopper(), {}

    async def look(body):
        own = [item for item in system.items() if shopper.name in item["pk"] and "text" in item]
        stored[json.loads(body)["type"]] = [(item["text"], "".join(item.get("frames", []))) for item in own]

    system.callback_faults.append(look)
    await shopper.ask("hello")
    assert stored["ack"][0][0] == "hello"
    assert stored["done"] == [("hello", expected("hello"))]


async def test_a_delayed_or_throttled_frame_is_never_overtaken(system):
    system.engine.change(tokens=30, token_seconds=0.01)
    statuses = [None, 429, 429, 503]

    async def hinder(_):
        if statuses:
            await asyncio.sleep(0.15)
            return statuses.pop(0)

    system.callback_faults.append(hinder)
    frames = await (await system.shopper()).ask()
    assert [frame.get("seq") for frame in frames] == [None, *range(len(frames) - 1)]
    assert text_of(frames) == expected("hello", 30)


async def test_a_gone_connection_is_not_posted_to_again_and_its_reply_is_kept(system, capsys):
    system.engine.change(tokens=20, token_seconds=0.02)
    shopper, posts = await system.shopper(), []
    connections = sum(item.get("shopper") == shopper.name for item in system.items())

    async def gone_at_the_second(body):
        posts.append(body)
        return 410 if len(posts) > 1 else None

    system.callback_faults.append(gone_at_the_second)
    await shopper.start()
    await eventually(lambda: len(posts) > 1 and not any(len(task.tasks) for task in system.tasks))
    assert len(posts) == 2
    assert (connections, sum(item.get("shopper") == shopper.name for item in system.items())) == (1, 0)
    printed = capsys.readouterr().out
    assert '"Errors":0' in printed
    assert "CallbackFailures" not in printed

    system.callback_faults.clear()
    again = await system.shopper(shopper.name)
    await again.send({"action": "resume", "id": "m1"})
    assert text_of(await again.until()) == expected("hello", 20)


async def test_a_frame_that_cannot_be_delivered_closes_the_socket_instead_of_leaving_a_gap(system):
    system.engine.change(tokens=20, token_seconds=0.02)
    refusals = [403]

    async def refuse_once(body):
        return refusals.pop() if refusals and b'"seq":1' in body else None

    system.callback_faults.append(refuse_once)
    reply = await (await system.shopper()).chat("hello")
    assert (reply.text, reply.attempt, refusals) == (expected("hello", 20), 1, [])


async def test_a_finished_id_is_replayed_and_generates_nothing(system):
    system.engine.change(token_seconds=0.01)
    shopper = await system.shopper()
    first = await shopper.ask("hello", "m1")
    assert await shopper.ask("other words", "m1", conversation="elsewhere") == first
    assert len(system.engine.requests) == 1
    assert len(await shopper.messages()) == 2


async def test_an_id_sent_twice_while_it_runs_is_answered_once(system):
    system.engine.change(tokens=60, token_seconds=0.03)
    shopper = await system.shopper()
    await asyncio.gather(shopper.start(), shopper.start())
    await shopper.until("ack")
    await shopper.send({"action": "resume", "id": "m1", "after": -1})
    assert text_of(await shopper.until()) == expected("hello", 60)
    assert await shopper.is_quiet()
    assert len(system.engine.requests) == 1


async def test_resume_goes_on_live_from_any_seq_and_keeps_the_reply_past_the_grace_period(system):
    system.engine.change(tokens=100, token_seconds=0.05)
    shopper = await system.shopper()
    await shopper.start()
    seen = await shopper.until("token") + await shopper.until("token")
    await shopper.drop()
    again = await system.shopper(shopper.name)
    await again.send({"action": "resume", "id": "m1", "after": seen[-1]["seq"]})
    rest = await again.until("token")
    assert system.engine.running == 1
    rest += await again.until()
    assert text_of(seen + rest) == expected("hello", 100)
    assert [frame["seq"] for frame in rest] == list(range(2, 2 + len(rest)))

    await again.send({"action": "resume", "id": "m1", "after": 4})
    assert await again.until() == rest[3:]


async def test_resume_survives_a_flush_of_redis(system):
    system.engine.change(tokens=30, token_seconds=0.03)
    shopper = await system.shopper()
    await shopper.start()
    seen = await shopper.until("token")
    await shopper.drop()
    await system.tasks[0].redis.client.flushall()
    again = await system.shopper(shopper.name)
    await again.send({"action": "resume", "id": "m1", "after": 0})
    assert text_of(seen + await again.until()) == expected("hello", 30)


@pytest.mark.parametrize("first_token_seconds", [0, 60])
async def test_generation_is_aborted_and_its_slot_freed_when_nobody_returns(system, first_token_seconds):
    system.engine.change(tokens=500, token_seconds=0.1, first_token_seconds=first_token_seconds)
    shopper = await system.shopper()
    await shopper.start()
    await eventually(lambda: system.engine.running)
    await shopper.drop()
    await eventually(lambda: system.engine.aborted and not any(len(task.tasks) for task in system.tasks), 12)
    assert await system.tasks[0].redis.client.zcard("{admission}:slots") == 0

    again = await system.shopper(shopper.name)
    await again.send({"action": "resume", "id": "m1"})
    assert [frame["code"] for frame in await again.until()] == ["interrupted"]
    system.engine.change(tokens=5, token_seconds=0, first_token_seconds=0)
    assert (await again.ask("hello", "m1"))[1]["attempt"] == 2


async def test_cancel_ends_in_done_stops_the_engine_and_keeps_what_was_sent(system):
    system.engine.change(tokens=500, token_seconds=0.05)
    shopper = await system.shopper()
    await shopper.start()
    frames = await shopper.until("token")
    await shopper.send({"action": "cancel", "id": "m1"})
    frames += await shopper.until()
    assert (frames[-1]["finish_reason"], frames[-1]["seq"]) == ("cancelled", len(frames) - 2)
    await eventually(lambda: system.engine.aborted == 1)
    assert await shopper.messages() == [("user", "hello"), ("assistant", text_of(frames))]
    await shopper.send({"action": "cancel", "id": "m1"})
    assert await shopper.is_quiet()


async def test_cancel_right_behind_its_chat_still_stops_it(system):
    system.engine.change(first_token_seconds=60)
    shopper = await system.shopper()
    await shopper.start()
    await shopper.send({"action": "cancel", "id": "m1"})
    assert [(f["type"], f.get("finish_reason")) for f in await shopper.until()] == [
        ("ack", None),
        ("done", "cancelled"),
    ]


async def test_quick_messages_in_one_conversation_take_turns(system):
    system.engine.change(tokens=10, token_seconds=0.02)
    shopper = await system.shopper()
    for n in range(5):
        await shopper.start(f"message{n}", f"m{n}")
    frames = [frame for _ in range(5) for frame in await shopper.until()]
    history = await shopper.messages()
    order = [text for role, text in history if role == "user"]
    assert sorted(order) == [f"message{n}" for n in range(5)]
    assert history == [pair for text in order for pair in (("user", text), ("assistant", expected(text, 10)))]
    assert text_of(frames) == "".join(expected(text, 10) for text in order)
    assert [len(request["messages"]) for request in system.engine.requests] == [2, 4, 6, 8, 10]


async def test_frames_fit_the_gateway_whatever_the_reply_holds(system):
    system.engine.change(reply=["\x01" * 9000, "巨" * 30000])
    shopper = await system.shopper()
    frames = await shopper.ask()
    assert max(len(json.dumps(f, ensure_ascii=False).encode()) for f in frames) < 32 * 1024
    assert frames[-1]["finish_reason"] == "length"
    assert (await shopper.messages())[1] == ("assistant", text_of(frames))
