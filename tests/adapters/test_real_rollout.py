"""A day of rollouts on real vLLM, with shoppers chatting throughout. Run with `-s` for its figures."""

import asyncio
import itertools
import json
import signal
import time
from dataclasses import dataclass

import numpy as np
import pytest

from benchmarks.shopping.variants import GENRE, computed_variants, trained_variants
from mangaassist.adapters.registry import Registry
from mangaassist.adapters.status import status as statuses
from mangaassist.config.load import load_config
from mangaassist.local.demo import local_model
from mangaassist.local.harness import wait_until
from tests.support.adapter_folders import ALL_LINEAR, lora_tensors, write_adapter

pytestmark = [pytest.mark.engine, pytest.mark.slow, pytest.mark.timeout(5400)]

MESSAGES = ("Recommend a scary manga.", "Something with a ghost?", "I want a haunted house.")


@dataclass(frozen=True)
class Chat:
    began: float
    adapter: str | None
    text: str
    error: dict | None


class Shoppers:
    """Twelve shoppers who like the genre, two of whom are chatting at any time."""

    def __init__(self, real):
        self.chats, self.open = [], True
        self._real, self._numbers = real, itertools.count()

    async def run(self):
        await asyncio.gather(self._seat(), self._seat())

    async def one(self):
        number = next(self._numbers)
        async with self._real.client(f"rollout-{number % 12}", patience=240) as client:
            await client.prefer([GENRE])
            began = time.time()
            reply = await client.chat(MESSAGES[number % len(MESSAGES)], f"c{number}")
        self.chats.append(chat := Chat(began, reply.done and reply.done["adapter"], reply.text, reply.error))
        return chat

    def on(self, version):
        return [chat for chat in self.chats if chat.adapter == version]

    async def _seat(self):
        while self.open:
            await self.one()
            await asyncio.sleep(1)


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    config, out = load_config("local"), tmp_path_factory.mktemp("versions")
    base = json.loads((local_model(config, print).small_files() / "config.json").read_text())
    poisoned = lora_tensors(base)
    next(iter(poisoned.values()))[0, 0] = np.nan
    return {
        **computed_variants(config, out),
        **trained_variants(config, out),
        "nan": write_adapter(out / "nan", base, tensors=poisoned),
        "random": write_adapter(out / "random", base, modules=ALL_LINEAR, scale=0.1),
    }


@pytest.fixture
def table(real):
    table = Registry(real.deployment).table
    before = table.route(GENRE)
    yield table
    table.change(GENRE, lambda _: (before, None))


async def test_good_versions_are_promoted_and_bad_ones_remove_themselves(folders, real, table):
    async def adapter(*words):
        done = await asyncio.to_thread(real.cli, "--json", "adapter", *map(str, words))
        print(done.stderr, done.stdout)
        return done.returncode, json.loads(done.stdout)

    async def roll(name):
        version = (await adapter("publish", GENRE, folders[name]))[1]["version"]
        return version, *await adapter("rollout", GENRE, version, "--wait")

    first, shoppers = table.route(GENRE).stable, Shoppers(real)
    traffic = asyncio.create_task(shoppers.run())
    try:
        good, status, ended = await roll("jittered by 2%")
        assert (status, ended["stable"], ended["previous"]) == (0, good, first)

        status, refused = await adapter("publish", GENRE, folders["nan"])
        assert status == 1 and "NaN" in refused["problems"][0]
        assert (await adapter("list", GENRE))[1][-1]["version"] == good

        stopped = []
        for name in ("another genre's", "invents titles", "random"):
            version, status, ended = await roll(name)
            assert (status, ended["stable"]) == (1, good) and "stopped by the gate" in ended["reason"]
            stopped.append(version)
    finally:
        shoppers.open = False
        await traffic
    assert [chat.error for chat in shoppers.chats if chat.error] == []
    assert shoppers.on(good) and all(chat.text.strip() for chat in shoppers.on(good))
    assert not any(map(shoppers.on, stopped))

    (instance,) = real.services("model")
    killed = real.services()[instance].process
    real.send_signal(instance, signal.SIGKILL)
    wait_until(lambda: not killed.find(), "the instance to die")
    wait_until(lambda: loaded(real, good), "the restarted engine to load the stable version", 900)
    assert (await shoppers.one()).adapter == good

    began = time.time()
    assert (await adapter("rollback", GENRE))[1]["stable"] == first
    command_seconds = time.time() - began
    await asyncio.sleep(2)
    assert (await shoppers.one()).adapter == first
    print(f"{len(shoppers.chats)} chats, none failed. `adapter rollback` took {command_seconds:.1f} s.")


def test_a_demo_adapter_would_pass_the_gate_as_a_first_version(real):
    compared = real.cli("--json", "adapter", "compare", GENRE, "base", real.versions[GENRE])
    assert json.loads(compared.stdout)["verdict"] == "better", compared.stdout


def loaded(real, version):
    return version in (statuses(Registry(real.deployment), GENRE)[GENRE]["loaded"] or ())
