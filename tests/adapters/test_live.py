"""Rollouts on the whole local deployment, with the real orchestrators and launchers on scripted engines."""

import asyncio
import json
import signal
from dataclasses import replace

import pytest

from mangaassist.adapters.operate import follow, roll_back, start_rollout
from mangaassist.adapters.publish import publish
from mangaassist.adapters.registry import Registry
from mangaassist.adapters.status import status
from mangaassist.config.names import Output
from mangaassist.local.harness import wait_until

GENRE = "horror"


@pytest.fixture
def registry(local):
    registry = Registry(local.deployment)
    before = registry.table.route(GENRE)
    yield registry
    registry.table.change(GENRE, lambda _: (before, None))
    asyncio.run(answered_by(local, "adapter-tests", before.stable))


async def answered_by(local, shopper, version):
    """Chat until this version answers. No chat on the way may fail."""
    async with local.client(shopper) as client, asyncio.timeout(60):
        await client.prefer([GENRE])
        while True:
            reply = await client.chat("Something scary?")
            assert reply.done, reply.error
            if reply.done["adapter"] == version:
                return
            await asyncio.sleep(0.1)


def new_version(local, registry, folder, number):
    return publish(registry, GENRE, local.write_adapter(folder, number)).manifest


async def test_a_version_is_rolled_under_traffic_survives_a_restart_and_rolls_back(
    local, registry, shopper, tmp_path
):
    stable, version = registry.table.route(GENRE).stable, new_version(local, registry, tmp_path, 101).version
    rollout = asyncio.create_task(
        asyncio.to_thread(local.cli, "--json", "adapter", "rollout", GENRE, version, "--wait")
    )

    async def chat(user):
        served = []
        async with local.client(user) as client:
            await client.prefer([GENRE])
            while not rollout.done():
                reply = await client.chat("Something scary?", f"c{len(served)}")
                assert reply.done, reply.error
                served.append(reply.done["adapter"])
                await asyncio.sleep(0.3)
        return served

    served = await asyncio.gather(*(chat(f"{shopper}-{number}") for number in range(3)))
    assert json.loads(rollout.result().stdout)["outcome"] == "promoted", rollout.result()
    assert {adapter for each in served for adapter in each} <= {stable, version}
    await answered_by(local, shopper, version)

    for name in (instances := local.services("model")):
        local.stop(name, signal.SIGKILL)
    local.start(*instances)
    wait_until(lambda: version in (status(registry, GENRE)[GENRE]["loaded"] or ()), "the version to load")
    await answered_by(local, shopper, version)

    roll_back(registry, GENRE)
    await answered_by(local, shopper, stable)


def test_an_aborted_execution_ends_on_the_stable_version(local, registry, tmp_path):
    stable = registry.table.route(GENRE).stable
    name = start_rollout(registry, new_version(local, registry, tmp_path, 102))
    wait_until(lambda: registry.table.route(GENRE).percent, "the canary to start")
    machine = local.deployment.output(Output.ROLLOUT)
    stop = local.deployment.client("stepfunctions").stop_execution
    stop(executionArn=f"{machine.replace(':stateMachine:', ':execution:')}:{name}")
    assert follow(registry, GENRE, name, print)["detail"] == "the rollout was aborted"
    route = registry.table.route(GENRE)
    assert (route.stable, route.canary) == (stable, None)


async def test_a_route_to_a_missing_version_is_a_counted_fallback(local, registry, shopper):
    missing = f"{GENRE}-v999-0123456789ab"
    registry.table.change(GENRE, lambda route: (replace(route, stable=missing), None))
    await answered_by(local, shopper, None)
    wait_until(lambda: registry.table.totals(GENRE, missing)["fallbacks"], "the fallback to be counted")
    wait_until(lambda: missing in status(registry, GENRE)[GENRE]["failed"], "status to show the failure")
    assert missing not in status(registry, GENRE)[GENRE]["loaded"]
