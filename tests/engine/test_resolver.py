"""The adapter that a request names is the one that answers, or none does."""

import asyncio
import threading
from pathlib import Path

import pytest
from aiohttp import web

from containers.vllm import bucket
from mangaassist.local.standins.scripted import ScriptedEngine
from tests.engine.conftest import MESSAGES, until
from tests.engine.test_health import emitted


@pytest.fixture
def downloads(monkeypatch):
    """The versions that were fetched. Clearing `downloads.flowing` holds a fetch up."""

    class Downloads(list):
        flowing = threading.Event()

    def fetch(s3, name, version, *rest):
        seen.append(version)
        seen.flowing.wait(60)
        return real(s3, name, version, *rest)

    seen, real = Downloads(), bucket.fetch
    seen.flowing.set()
    monkeypatch.setattr(bucket, "fetch", fetch)
    yield seen
    seen.flowing.set()


async def test_racing_requests_share_one_download_and_each_version_answers_as_itself(launch, rig, downloads):
    engine = ScriptedEngine()
    launcher = await launch(engine.app())
    versions = [rig.publish(seed=1), rig.publish(seed=2)]
    answers = await asyncio.gather(*map(launcher.ask, versions * 10))
    assert [answer["model"] for _, answer in answers] == versions * 10
    assert sorted(downloads) == versions
    # vLLM keys cached prefixes by name and path, so other weights must differ in both.
    assert {name: Path(path).name for name, path in engine.adapters.items()} == {v: v for v in versions}


async def test_an_unknown_version_is_an_error_and_is_counted(launch, capsys, downloads):
    engine = ScriptedEngine()
    launcher = await launch(engine.app())
    engine.change(any_model=True)
    seen, unknown = len(engine.requests), "shonen-v9-0123456789ab"
    for status, answer in await asyncio.gather(*(launcher.ask(unknown) for _ in range(3))):
        assert (status, answer["error"]["code"]) == (404, "adapter_unavailable")
    assert len(engine.requests) == seen and downloads == [unknown]
    assert list((await launcher.status())["failed"]) == [unknown]
    assert [line["Adapter"] for line in emitted(capsys, "AdapterLoadFailures")] == [unknown]


async def test_hash_and_tensors_are_checked_again_and_a_broken_version_never_blocks_ping(launch, rig):
    damaged, too_wide = rig.seed("horror"), rig.publish(rank=16)
    [key] = [key for key in rig.keys("") if "horror" in key and key.endswith(".safetensors")]
    weights = rig.s3.get_object(Bucket=rig.name, Key=key)["Body"].read()
    rig.s3.put_object(Bucket=rig.name, Key=key, Body=weights[:-4] + b"\0\0\xc0\x7f")
    engine = ScriptedEngine()
    launcher = await launch(engine.app(), max_lora_rank=8)
    assert "hash" in (await launcher.status())["failed"][damaged]
    assert "16" in (await launcher.ask(too_wide))[1]["error"]["message"]
    assert engine.adapters == {} and launcher.on_disk() == []


async def test_a_new_instance_has_the_live_versions_before_ping_passes(launch, rig):
    live = sorted([rig.seed("shonen"), rig.seed("romance")])
    rig.begin(rig.publish(seed=5))  # Still at its gate.
    launcher = await launch(ScriptedEngine().app())
    assert await launcher.status() == {"loaded": live, "failed": {}}


async def test_a_running_instance_loads_a_newly_routed_version_unasked(launch, rig):
    launcher = await launch(routes_seconds=0.1)
    version = rig.seed()

    async def loaded():
        return (await launcher.status())["loaded"] == [version]

    await until(loaded)


async def test_a_slow_preload_holds_ping_only_until_its_deadline(launch, rig, downloads):
    version = rig.seed()
    downloads.flowing.clear()
    launcher = await launch(ScriptedEngine().app(), preload_seconds=0.5)
    assert (await launcher.status())["loaded"] == []
    downloads.flowing.set()
    assert (await launcher.ask(version))[0] == 200
    assert downloads == [version]


async def test_unreadable_routes_do_not_block_ping(launch, rig):
    rig.deployment.client("dynamodb").delete_table(TableName=rig.name)
    launcher = await launch(ScriptedEngine().app())
    assert (await launcher.ask())[0] == 200


async def test_an_attached_engine_that_lost_its_adapters_gets_them_again(launch, rig, downloads):
    version, engine = rig.seed(), ScriptedEngine()
    launcher = await launch(engine.app())
    engine.adapters.clear()
    assert (await launcher.ask(version))[1]["model"] == version
    assert downloads == [version]


async def test_the_cache_unloads_before_it_deletes_and_spares_a_version_in_use(launch, rig, downloads):
    @web.middleware
    async def note_files(request, handler):
        if request.path == "/v1/unload_lora_adapter":
            name = (await request.json())["lora_name"]
            unloaded[name] = Path(engine.adapters[name], "adapter_model.safetensors").exists()
        return await handler(request)

    engine, unloaded = ScriptedEngine(), {}
    (app := engine.app()).middlewares.append(note_files)
    launcher = await launch(app, adapter_cache_versions=2)
    busy, oldest, newer, newest = (rig.publish(seed=seed) for seed in range(1, 5))
    engine.change(fault="hang", fault_after=1, fault_models=[busy])

    async def trimmed():
        return launcher.on_disk() == [busy, newest]

    async with launcher.post(model=busy, messages=MESSAGES, stream=True) as running:
        for version in (oldest, newer, newest):
            assert (await launcher.ask(version))[0] == 200
        await until(trimmed)
        running.close()
    assert unloaded == {oldest: True, newer: True}
    assert (await launcher.ask(oldest))[1]["model"] == oldest
    assert downloads.count(oldest) == 2


async def test_the_cache_is_bounded_in_bytes(launch, rig):
    launcher = await launch(ScriptedEngine().app(), adapter_cache_mib=1)
    modules = ("q_proj", "k_proj", "v_proj", "o_proj", "gate_proj", "up_proj", "down_proj")
    versions = [rig.publish(seed=seed, rank=64, modules=modules) for seed in range(1, 6)]
    for version in versions:
        assert (await launcher.ask(version))[0] == 200

    async def trimmed():
        return launcher.on_disk() == versions[-4:]  # Each takes 0.22 MiB.

    await until(trimmed)
