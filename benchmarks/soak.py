"""Chat for thousands of turns while parts of the deployment fail at random, and count what was lost.

    python -m benchmarks.soak [--turns 2000] [--shoppers 100] [--seed 1]

Everything is real but the engine, whose scripted replies make any gap, repeat or mix-up visible. Only the
second orchestrator is ever killed, so that the first one's memory can be followed from start to end.
"""

import argparse
import asyncio
import random
import signal
import statistics
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import uvloop

from benchmarks.soak_ledger import AuditedClient, Sent, audit_history
from mangaassist.errors import MangaAssistError
from mangaassist.local.harness import TWO_OF_EACH, Harness, scripted_deployment
from mangaassist.local.standins.scripted import Script, reply_tokens

SCRIPT = Script(tokens=40, token_seconds=0.025, first_token_seconds=0.05)
OVERRIDES = TWO_OF_EACH | {
    "limits": {"chats_per_minute": 120},
    "timeouts": {"first_token": 5, "between_tokens": 3, "lease": 5},
}
WATCHED = ("orchestrator-1", "gateway", "sagemaker")
FLAT_PERCENT = 10
"""The most that memory may grow from the second quarter of the run to the last."""
ATTEMPTS = 60


@dataclass
class Run:
    harness: Harness
    turns: int
    think: float
    chance: random.Random
    sent: dict[str, list[Sent]] = field(default_factory=dict)
    violations: Counter[str] = field(default_factory=Counter)
    errors: Counter[str] = field(default_factory=Counter)
    faults: Counter[str] = field(default_factory=Counter)
    clients: list[AuditedClient] = field(default_factory=list)
    memory: list[tuple[int, dict[str, float]]] = field(default_factory=list)
    begun: int = 0

    async def shop(self, name: str, token: str) -> None:
        async with AuditedClient(self.harness.websocket_url, token, self.violations) as client:
            self.clients.append(client)
            self.sent[name] = []
            while self.begun < self.turns:
                self.begun += 1
                number = self.begun
                await asyncio.sleep(self.chance.uniform(0, 2 * self.think))
                topic = self.chance.choice(list(self.harness.config.genres))
                message = Sent(
                    f"m{number}", f"c{len(self.sent[name]) // 10}", f"Some {topic}? {name}/{number}"
                )
                self.sent[name].append(message)
                await self.say(client, message)

    async def say(self, client: AuditedClient, message: Sent) -> None:
        """One error in five is left as it is, to see whether a message that failed is still kept."""
        for _ in range(ATTEMPTS):
            try:
                reply = await client.chat(message.text, message.conversation, id=message.id, timeout=120)
            except MangaAssistError as error:
                print(f"{message.id}: {error}", file=sys.stderr)
                self.violations["chat with no ending"] += 1
                return
            message.acknowledged |= reply.acknowledged
            whole = "".join(reply_tokens(message.text, SCRIPT.tokens))
            if not whole.startswith(reply.text) or (reply.done and reply.text != whole):
                self.violations["wrong text"] += 1
            if reply.error is None:
                message.reply = reply.text
                return
            self.errors[reply.error["code"]] += 1
            if self.chance.random() < 0.2:
                return
            await asyncio.sleep(reply.error.get("retry_after", 1))

    async def break_things(self) -> None:
        """Each round has every fault once, in a random order."""
        while True:
            faults = list(_faults(self.harness).items())
            for name, inject in self.chance.sample(faults, len(faults)):
                await asyncio.sleep(self.chance.uniform(2, 5))
                if self.begun >= self.turns:
                    return
                self.faults[name] += 1
                print(f"{self.begun:5} turns  {name}", file=sys.stderr)
                await asyncio.to_thread(inject)
                await asyncio.sleep(self.chance.uniform(1, 6))
                await asyncio.to_thread(self.harness.heal)

    async def drop_sockets(self) -> None:
        while True:
            await asyncio.sleep(self.chance.uniform(0.2, 1))
            if streaming := [client for client in self.clients if client.streaming]:
                self.faults["socket dropped mid-reply"] += 1
                await self.chance.choice(streaming).drop()

    async def watch_memory(self) -> None:
        watched = {name: self.harness.services()[name].process.find() for name in WATCHED}
        while True:
            sizes = {name: process.memory_info().rss / 2**20 for name, process in watched.items() if process}
            self.memory.append((min(3, 4 * self.begun // self.turns), sizes))
            await asyncio.sleep(0.5)


def _faults(h: Harness) -> dict[str, Callable[[], object]]:
    def stop_both_engines() -> None:
        for name in h.services("model"):
            h.stop(name)

    return {
        "Redis down": lambda: h.stop("redis"),
        "Redis flushed": lambda: h.redis_client().flushall(),
        "OpenSearch down": lambda: h.faults(es={"kind": "down"}),
        "OpenSearch slow": lambda: h.send_signal("opensearch", signal.SIGSTOP),
        "adapter fails to load": lambda: h.script(unloadable=list(h.versions.values())),
        "one engine down": lambda: h.stop("model-2"),
        "both engines down": stop_both_engines,
        "engine hung": lambda: h.script(fault="hang", fault_after=5),
        "engine throttling": lambda: h.script(fault="throttle"),
        "DynamoDB killed": lambda: h.stop("aws"),
        "DynamoDB's answers lost": lambda: h.faults(dynamodb={"kind": "answer_lost"}),
        "orchestrator SIGTERM": lambda: h.stop("orchestrator-2", signal.SIGTERM),
        "orchestrator SIGKILL": lambda: h.stop("orchestrator-2"),
    }


async def soak(run: Run, tokens: dict[str, str]) -> None:
    async with asyncio.TaskGroup() as group:
        shoppers = [group.create_task(run.shop(name, token)) for name, token in tokens.items()]
        while len(run.clients) < len(tokens):  # noqa: ASYNC110 - nothing breaks until all are connected
            await asyncio.sleep(0.1)
        chores = [group.create_task(chore) for chore in (run.drop_sockets(), run.watch_memory())]
        group.create_task(run.break_things())
        await asyncio.wait(shoppers)
        for chore in chores:
            chore.cancel()
    run.harness.redis_client().flushall()
    for name in tokens:
        async with run.harness.client(name) as client:
            run.violations.update(await audit_history(client, run.sent[name]))


def report(run: Run, seconds: float) -> bool:
    messages = [message for sent in run.sent.values() for message in sent]
    answered = sum(message.reply is not None for message in messages)
    print(f"{len(messages)} turns from {len(run.sent)} shoppers in {seconds:.0f} s")
    print(f"{sum(m.acknowledged for m in messages)} acknowledged, {answered} answered, the rest given up")
    print(
        "Errors told to shoppers:", ", ".join(f"{n} {code}" for code, n in run.errors.most_common()) or "none"
    )
    print("Faults:", ", ".join(f"{name} ×{count}" for name, count in sorted(run.faults.items())), end="\n\n")
    for check in (*AuditedClient.CHECKS, "wrong text", "acknowledged message lost", "history differs"):
        print(f"{check:<28}{run.violations[check]:>6}")
    print(
        f"\n{'Median MiB by quarter':<28}" + "".join(f"{quarter:>7}" for quarter in (1, 2, 3, 4)) + "  2 to 4"
    )
    flat = True
    for name in WATCHED:
        by_quarter = [[sizes[name] for at, sizes in run.memory if at == quarter] for quarter in range(4)]
        medians = [statistics.median(sizes) if sizes else float("nan") for sizes in by_quarter]
        growth = 100 * (medians[3] / medians[1] - 1)
        flat &= not growth > FLAT_PERCENT
        print(f"{name:<28}" + "".join(f"{size:7.1f}" for size in medians) + f"{growth:+7.1f}%")
    return flat and not run.violations.total()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--turns", type=int, default=2000)
    parser.add_argument("--shoppers", type=int, default=100)
    parser.add_argument("--think", type=float, default=7, help="mean seconds between a shopper's turns")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--home", type=Path, help="an empty folder in which to keep the logs and data")
    args = parser.parse_args()
    if args.turns < 1 or args.shoppers < 1 or args.think < 0:
        parser.error("--turns and --shoppers must be at least 1, and --think at least 0")
    with (
        tempfile.TemporaryDirectory() as scratch,
        scripted_deployment((args.home or Path(scratch)).resolve(), OVERRIDES, SCRIPT) as harness,
    ):
        names = [f"shopper{number}" for number in range(args.shoppers)]
        tokens = {name: harness.token(name) for name in names}
        run, began = Run(harness, args.turns, args.think, random.Random(args.seed)), time.monotonic()
        uvloop.run(soak(run, tokens))
        return 0 if report(run, time.monotonic() - began) else 1


if __name__ == "__main__":
    sys.exit(main())
