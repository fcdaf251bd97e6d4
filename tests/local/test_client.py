"""The client shows only the gap-free start of the newest attempt."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mangaassist.client import ChatClient, ConnectionLostError, Reply
from mangaassist.local.processes import free_port


def token(seq, content, attempt=1):
    return {"type": "token", "id": "m", "attempt": attempt, "seq": seq, "content": content}


FRAMES = [
    *(token(seq, letter) for seq, letter in enumerate("manga")),
    {"type": "done", "attempt": 1, "seq": 5},
]


@given(st.permutations(FRAMES + FRAMES[:3]))
def test_any_order_and_any_repeats_give_the_same_text(frames):
    reply = Reply("m")
    for frame in frames:
        reply.take(frame)
        assert "manga".startswith(reply.text)
        assert reply.done is None or reply.text == "manga"
    assert reply.done


def test_a_higher_attempt_starts_afresh_and_a_lower_one_is_ignored():
    reply = Reply("m")
    for frame in (
        token(0, "old"),
        token(2, "early"),
        token(0, "new", 2),
        token(1, "late"),
        token(1, "er", 2),
    ):
        reply.take(frame)
    assert (reply.text, reply.attempt, reply.seq) == ("newer", 2, 1)


def test_an_error_about_a_cancel_does_not_end_the_chat():
    reply = Reply("m")
    reply.take({"type": "error", "id": "m", "action": "cancel", "code": "rate_limited"})
    assert not reply.ended


async def test_a_failure_to_connect_never_quotes_the_token():
    with pytest.raises(ConnectionLostError, match="mangaassist status") as caught:
        async with ChatClient(f"ws://127.0.0.1:{free_port()}/chat", "secret-token"):
            pass
    assert "secret-token" not in str(caught.value)
