"""How long `adapter rollback` takes to reach shoppers, on the local deployment with scripted engines."""

import argparse
import asyncio
import statistics
import tempfile
import time
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from mangaassist.adapters.publish import publish
from mangaassist.adapters.registry import Registry
from mangaassist.errors import MangaAssistError
from mangaassist.local.harness import TWO_OF_EACH, Harness, scripted_deployment
from mangaassist.local.standins.scripted import Script

GENRE = "shonen"
SHOPPERS = 4
SETTLE_SECONDS = 3
Served = list[tuple[float, str | None]]


async def chat(harness: Harness, user: str, served: Served) -> None:
    async with harness.client(user) as client:
        await client.prefer([GENRE])
        while True:
            began = time.time()
            reply = await client.chat("A battle manga, please.", f"c{len(served)}")
            if reply.done is None:
                raise MangaAssistError(f"A chat failed: {reply.error}")
            served.append((began, reply.done["adapter"]))
            await asyncio.sleep(0.1)


async def measure(harness: Harness, rounds: int) -> dict[str, list[float]]:
    registry = Registry(harness.deployment)
    bad = publish(registry, GENRE, harness.write_adapter(harness.home / "bad", 99)).manifest.version
    promoted = replace(registry.table.route(GENRE), canary=bad).promoted()
    served: Served = []
    seconds: dict[str, list[float]] = {"command, start to exit": [], "write to last chat on old version": []}
    async with asyncio.TaskGroup() as group:
        shoppers = [group.create_task(chat(harness, f"shopper-{n}", served)) for n in range(SHOPPERS)]
        for _ in range(rounds):
            registry.table.change(GENRE, lambda _: (promoted, None))
            await asyncio.sleep(SETTLE_SECONDS)
            began = time.time()
            (await asyncio.to_thread(harness.cli, "adapter", "rollback", GENRE)).check_returncode()
            seconds["command, start to exit"].append(time.time() - began)
            await asyncio.sleep(SETTLE_SECONDS)
            written = datetime.fromisoformat(registry.table.history(GENRE, 1)[0]["when"]).timestamp()
            last = max(at for at, version in served if version == bad)
            seconds["write to last chat on old version"].append(max(0, last - written))
            seconds.setdefault("command's start to that chat", []).append(last - began)
        for shopper in shoppers:
            shopper.cancel()
    print(f"{len(served)} chats, none failed")
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=10)
    rounds = parser.parse_args().rounds
    overrides = {**TWO_OF_EACH, "limits": {"chats_per_minute": 6000, "requests_per_minute": 6000}}
    with (
        tempfile.TemporaryDirectory() as home,
        scripted_deployment(Path(home), overrides, Script(tokens=4), proxy=False) as harness,
    ):
        seconds = asyncio.run(measure(harness, rounds))
    print(f"{'seconds':36}{'median':>8}{'worst':>8}")
    for label, values in seconds.items():
        print(f"{label:36}{statistics.median(values):8.2f}{max(values):8.2f}")


if __name__ == "__main__":
    main()
