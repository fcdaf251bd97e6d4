"""The soak's auditor notices each kind of fault that it reports none of."""

import subprocess
import sys
from collections import Counter
from types import SimpleNamespace

import pytest

from benchmarks.soak_ledger import Ledger, Sent, audit_history


@pytest.mark.parametrize(
    ("frames", "found"),
    [
        ("token:1:0 token:1:1 done:1:2", []),
        ("token:1:0 token:2:0 done:2:1", []),
        ("token:1:0 token:1:0", ["repeat, gap or reordering"]),
        ("token:1:0 done:1:2", ["repeat, gap or reordering"]),
        ("token:2:0 token:1:1", ["repeat, gap or reordering"]),
        ("token:1:0 error:1:0 done:1:1", ["frame after the ending"]),
    ],
)
def test_frames(frames, found):
    ledger = Ledger(violations := Counter())
    ledger.asked({"action": "chat", "id": "m"})
    for kind, attempt, seq in (frame.split(":") for frame in frames.split()):
        ledger.told({"type": kind, "id": "m", "attempt": int(attempt), "seq": int(seq)})
    assert list(violations) == found


A, REPLY, B = ("a", "user", "hi"), ("a", "assistant", "hello"), ("b", "user", "more")


@pytest.mark.parametrize(
    ("stored", "found"),
    [
        ([A, REPLY, B], set()),
        ([A, REPLY], {"acknowledged message lost", "history differs"}),
        ([A, B], {"history differs"}),
        ([B, A, REPLY], {"history differs"}),
        ([A, REPLY, B, B], {"history differs"}),
    ],
)
async def test_history(stored, found):
    async def request(action, conversation):
        return {"messages": [dict(zip(("id", "role", "text"), entry, strict=True)) for entry in stored]}

    sent = [Sent("a", "c", "hi", True, "hello"), Sent("b", "c", "more", True)]
    assert set(+await audit_history(SimpleNamespace(request=request), sent)) == found


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_a_short_soak_loses_nothing():
    command = [sys.executable, "-m", "benchmarks.soak", "--turns", "400", "--shoppers", "25", "--think", "3"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
