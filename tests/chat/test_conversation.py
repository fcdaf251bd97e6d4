"""History, preferences, feedback, forgetting, and what the model is given."""

import time

import pytest

from mangaassist.aws.dynamo import pack
from mangaassist.chat.redis_link import digest
from tests.support.chat_system import eventually

pytestmark = pytest.mark.asyncio(loop_scope="module")
SETTINGS = {"limits": {"chats_per_minute": 500}}


async def cached_keys(system, shopper):
    return await system.tasks[0].redis.client.keys(f"chat:*{digest(shopper.name)}*")


@pytest.mark.parametrize("flush", [False, True])
async def test_a_follow_up_extends_the_last_prompt_with_or_without_the_cache(system, flush):
    shopper = await system.shopper()
    await shopper.prefer(["horror"])
    shown = []
    for text in ("recommend a scary manga", "recommend another horror manga", "thanks"):
        shown += [source["id"] for source in (await shopper.ask(text))[-1]["sources"]]
        if flush:
            await system.tasks[0].redis.client.flushall()
    first, second, third = (request["messages"] for request in system.engine.requests)
    assert second[: len(first)] == first
    assert third[: len(second)] == second
    assert len(shown) == len(set(shown)) == 6


async def test_a_stale_cache_is_never_used(system):
    shopper, redis = await system.shopper(), system.tasks[0].redis.client
    await shopper.ask("one")
    (key,) = [key for key in await cached_keys(system, shopper) if b":memory:" in key]
    stale = await redis.get(key)
    await shopper.ask("two")
    await redis.set(key, stale)
    await shopper.ask("three")
    assert len(system.engine.requests[-1]["messages"]) == 6

    await shopper.prefer(["gourmet"])
    await shopper.ask("four")
    assert "gourmet" in system.engine.requests[-1]["messages"][0]["content"]

    await shopper.request("forget")
    for saved in (stale, b"not json"):
        await redis.set(key, saved)
        await shopper.ask("five")
        assert len(system.engine.requests[-1]["messages"]) == 2
        await shopper.request("forget")


async def test_conversations_are_apart_even_when_one_name_extends_another(system):
    shopper = await system.shopper()
    for name in ("a", "a#000000001", "A"):
        await shopper.ask(f"in {name}", conversation=name)
    assert [text for role, text in await shopper.messages(conversation="a") if role == "user"] == ["in a"]
    assert await shopper.messages() == []


async def test_a_failed_turn_leaves_the_prompt_alternating_and_runs_again_at_the_end(system):
    shopper = await system.shopper()
    system.engine.change(fault="error", fault_after=2)
    assert (await shopper.ask("first", "m1"))[-1]["code"] == "unavailable"
    assert await shopper.messages() == [("user", "first")]
    system.engine.change(fault=None, tokens=1)
    await shopper.ask("second", "m2")
    assert [message["role"] for message in system.engine.requests[-1]["messages"]] == ["system", "user"]
    assert (await shopper.ask("first", "m1"))[1]["attempt"] == 2
    assert [text for _, text in await shopper.messages()] == ["second", "second", "first", "first"]

    await shopper.send({"action": "resume", "id": "m1", "after": 0, "attempt": 1})
    assert [(frame["attempt"], frame["seq"]) for frame in await shopper.until()] == [(2, 0), (2, 1)]


async def test_a_long_conversation_stays_in_the_window_and_pages_through_history(system, tokenizer):
    system.engine.change(reply=["巨人 " * 40, "x" * 10_000])
    shopper = await system.shopper()
    for n in range(45):
        assert (await shopper.ask(f"hello {n}", f"m{n}"))[-1]["type"] == "done"
    assert max(tokenizer.count(tokenizer.render(r["messages"])) for r in system.engine.requests) <= 4096 - 512
    assert max(len(str(item).encode()) for item in system.items() if shopper.name in item["pk"]) < 16_000

    pages = [await shopper.request("history")]
    while "next" in pages[0]:
        pages.insert(0, await shopper.request("history", next=pages[0]["next"]))
    assert len(pages) > 10
    assert [m["id"] for page in pages for m in page["messages"]] == [f"m{n // 2}" for n in range(90)]


@pytest.mark.parametrize("text", ["x" * 4001, "巨" * 3000])
async def test_an_oversized_message_is_refused_and_not_stored(system, text):
    shopper = await system.shopper()
    assert [(f["id"], f["code"]) for f in await shopper.ask(text, "m1")] == [("m1", "too_large")]
    assert await shopper.messages() == []


async def test_turns_past_their_retention_are_gone_though_dynamodb_still_holds_them(system):
    shopper = await system.shopper()
    await shopper.ask("old", "m1")
    for item in system.items():
        if shopper.name in item["pk"]:
            expired = pack(item | {"expires_at": int(time.time()) - 1})
            system.dynamodb.put_item(TableName=system.tasks[0].env.chat_table, Item=expired)
    await system.tasks[0].redis.client.flushall()
    assert await shopper.messages() == []
    assert (await shopper.ask("new", "m1"))[1]["content"].startswith("new")


async def test_preferences_are_kept_once_each_and_can_be_read_and_cleared(system):
    shopper = await system.shopper()
    assert (await shopper.prefer([" Shōnen ", "horror", "shounen"]))["genres"] == ["Shōnen", "horror"]
    assert (await (await system.shopper(shopper.name)).request("preferences"))["genres"] == [
        "Shōnen",
        "horror",
    ]
    await shopper.prefer([])
    assert (await shopper.request("preferences"))["genres"] == []


async def test_only_the_first_vote_on_a_reply_is_counted(system, capsys):
    shopper = await system.shopper()
    await shopper.ask("hello", "m1")
    for helpful in (False, False, True):
        answer = await shopper.request("feedback", id="m1", helpful=helpful)
        assert answer == {"type": "ack", "action": "feedback", "id": "m1"}
    printed = capsys.readouterr().out
    assert (printed.count('"FeedbackUnhelpful":1'), printed.count('"FeedbackHelpful":1')) == (1, 0)


async def test_forget_empties_both_stores_and_fences_a_running_turn(system):
    shopper, other = await system.shopper(), await system.shopper()
    await other.ask()
    await shopper.prefer(["horror"])
    for n in range(14):
        await shopper.ask("hello", conversation=f"c{n}")
    system.engine.change(tokens=500, token_seconds=0.05)
    await shopper.start("secret")
    await shopper.until("token")
    second = await system.shopper(shopper.name)
    assert await second.request("forget") == {"type": "ack", "action": "forget"}
    assert await cached_keys(system, shopper) == []
    assert (await shopper.until())[-1]["code"] == "interrupted"
    await eventually(lambda: system.engine.aborted == 1)
    assert [item for item in system.items() if shopper.name in item["pk"]] == []
    assert await cached_keys(system, shopper) == []
    assert len(await other.messages()) == 2


async def test_no_shopper_can_reach_another_s_messages(system):
    system.engine.change(tokens=30, token_seconds=0.05)
    owner, other = await system.shopper(), await system.shopper()
    await owner.start("secret", conversation="c")
    await owner.until("token")
    for action in ("resume", "cancel", "feedback"):
        await other.send({"action": action, "id": "m1", "helpful": True, "shopper": owner.name})
        assert [frame["code"] for frame in await other.until()] == ["not_found"]
    assert await other.messages(conversation="c") == []
    assert (await owner.until())[-1]["finish_reason"] == "stop"
    system.engine.change(tokens=1)
    assert (await other.ask("mine", "m1", conversation="c"))[1]["content"] == "mine"
    assert "secret" not in str(system.engine.requests[-1])


async def test_logs_tell_of_a_turn_without_its_text(system, caplog):
    caplog.set_level("INFO")
    await (await system.shopper()).ask("my private words")
    await eventually(lambda: "turn ended" in caplog.text)
    assert "private" not in str([vars(record) for record in caplog.records])
