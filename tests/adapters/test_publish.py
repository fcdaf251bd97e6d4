import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import timedelta

import numpy as np
import pytest

from mangaassist.adapters import operate
from mangaassist.adapters.fetch import fetch
from mangaassist.adapters.fit import fits_base
from mangaassist.adapters.publish import publish, seed
from mangaassist.adapters.rollout.evaluation import MAX_CHARS, MAX_TEXTS, default_texts, read_evaluation
from mangaassist.adapters.version import AdapterError
from mangaassist.config.load import load_config
from mangaassist.errors import InputError
from tests.support.adapter_folders import TINY, lora_tensors


def test_a_version_is_its_bytes(rig, cli):
    first = cli("publish", "Shonen", rig.adapter(1), "--note", "more sports").data
    assert first["version"] == f"shonen-v1-{first['hash'][7:19]}" and first["created"]
    assert (first["rank"], first["note"], first["base"]) == (8, "more sports", rig.config.model.source)
    assert "arn:aws:" in first["who"] and first["when"]

    resaved = rig.adapter(1, modules=("v_proj", "q_proj"))
    (resaved / "optimizer.pt").write_text("left over")
    again = cli("publish", "shonen", resaved).data
    assert (again["version"], again["created"], again["note"]) == (first["version"], False, "more sports")

    assert rig.publish(seed=2).startswith("shonen-v2-")
    assert rig.publish(seed=1, lora_alpha=32).startswith("shonen-v3-")
    assert len(rig.keys("files/")) == 6 and rig.actions() == ["published"] * 3


def test_a_stored_version_cannot_be_overwritten(rig):
    manifest = rig.registry.bucket.manifest(rig.publish())
    assert not rig.registry.bucket.add_manifest(manifest.model_copy(update={"hash": "sha256:" + "0" * 64}))
    assert rig.registry.bucket.manifests() == [manifest]


def test_racing_publishers_get_one_number_for_each_content(rig):
    rig.publish(seed=9)
    with ThreadPoolExecutor() as pool:
        versions = list(pool.map(lambda seed: rig.publish(seed=seed), [1, 1, 2, 2, 3]))
    assert versions[0] == versions[1] and versions[2] == versions[3]
    assert sorted(version.split("-")[1] for version in set(versions)) == ["v2", "v3", "v4"]


@pytest.mark.parametrize("tensors", [{}, {name: v * np.nan for name, v in lora_tensors().items()}])
def test_a_refused_adapter_stores_nothing_and_the_live_version_stays(rig, cli, tensors):
    stable, before = rig.seed(), rig.keys("")
    ran = cli("publish", "shonen", rig.adapter(tensors=tensors))
    assert (ran.status, ran.data["ok"]) == (1, False) and ran.data["problems"]
    assert rig.keys("") == before and rig.route().stable == stable


def test_publish_judges_by_what_is_deployed_and_not_by_an_edited_file(make_rig):
    rig = make_rig(engine={"max_lora_rank": 16})
    rig.registry.deployment = replace(rig.deployment, config=load_config("local"))
    with pytest.raises(AdapterError, match=r"rank is 32, but engine\.max_lora_rank is 16"):
        rig.publish(rank=32)


@pytest.mark.parametrize("stop_at", ["adapter_model.safetensors", "000001.json"])
def test_an_interrupted_upload_leaves_nothing_to_serve(rig, cli, stop_at, monkeypatch):
    def interrupt(request, **_):
        if request.url.endswith(stop_at):
            raise KeyboardInterrupt

    events = rig.registry.bucket._s3.meta.events
    events.register("before-send.s3.PutObject", interrupt)
    with pytest.raises(KeyboardInterrupt):
        rig.publish()
    events.unregister("before-send.s3.PutObject", interrupt)
    assert cli("list").data == [] and cli("rollout", "shonen", "latest").status == 1

    assert cli("prune").data["bytes"] == 0
    monkeypatch.setattr(operate, "_ORPHAN_AGE", timedelta(seconds=-5))
    assert cli("prune").data["bytes"] > 0 and rig.keys("files/") == []
    assert rig.publish().startswith("shonen-v1-")


def test_an_instance_fetches_a_version_by_its_name_alone(rig, tmp_path):
    stable = rig.seed()
    for _ in range(2):
        manifest = fetch(rig.s3, rig.name, stable, tmp_path / "cache" / stable, rig.registry.target)
    assert manifest.size == sum(path.stat().st_size for path in (tmp_path / "cache").glob("*/*"))


def test_an_instance_refuses_unknown_altered_and_unfit_versions(rig, tmp_path):
    version, target, cache = rig.publish(), rig.registry.target, tmp_path / "cache"
    for name in ("shonen-v9-0123456789ab", version[:-12] + "0" * 12, "../model", "base"):
        with pytest.raises(AdapterError, match="No version"):
            fetch(rig.s3, rig.name, name, cache / "x", target)
    with pytest.raises(AdapterError, match="max_lora_rank is 1"):
        fetch(rig.s3, rig.name, version, cache / "x", replace(target, max_rank=1))
    other = (rig.adapter(7) / "adapter_model.safetensors").read_bytes()
    rig.s3.put_object(Bucket=rig.name, Key=rig.keys("files/")[1], Body=other)
    with pytest.raises(AdapterError, match="do not match its hash"):
        fetch(rig.s3, rig.name, version, cache / "x", target)
    assert list(cache.iterdir()) == []


def test_seeding_never_undoes_an_operators_choice(rig, cli):
    first = rig.seed()
    assert seed(rig.deployment, "shonen", rig.adapter(5)) == first
    cli("rollback", "shonen", "--to-base")
    assert rig.seed() == "base"


def test_prune_spares_all_that_is_routed_or_previous(rig, cli):
    oldest = rig.seed()
    previous, stable, unused, canary = (rig.publish(seed=seed) for seed in (1, 2, 3, 4))
    rig.finish(rig.begin(previous))
    rig.finish(rig.begin(stable))
    state = rig.begin(canary)
    assert cli("prune", "--dry-run", "--keep", 2).data["pruned"] == [oldest]
    assert len(rig.keys("files/")) == 10
    assert cli("prune").data["pruned"] == [oldest, unused]
    states = [entry["state"] for entry in cli("list", "shonen").data]
    assert states == ["pruned", "previous", "stable", "pruned", "canary"]

    rig.finish(state)
    assert "was pruned" in cli("rollout", "shonen", unused).err
    assert rig.publish(seed=3) == unused and cli("rollout", "shonen", unused).status == 0


@pytest.mark.parametrize(
    ("change", "model", "reason"),
    [
        ({}, TINY, None),
        ({"model": {"source": "HuggingFaceTB/SmolLM2-135M-Instruct-AWQ"}}, None, None),
        ({}, TINY | {"hidden_size": 64}, "hidden 32, not 64"),
        ({"model": {"source": "HuggingFaceTB/SmolLM2-135M"}}, TINY, "made for HuggingFaceTB/SmolLM2-135M-In"),
        ({"engine": {"max_lora_rank": 1}}, None, "max_lora_rank is 1"),
    ],
)
def test_a_change_of_base_under_live_adapters_is_found_before_deploy(rig, change, model, reason):
    planned = replace(rig.deployment, config=load_config("local", overrides=change))
    rig.publish()
    assert fits_base(planned, model) == [] == fits_base(replace(planned, outputs={}), model)
    live = rig.seed()
    found = fits_base(planned, model)
    assert (live in found[0] and reason in found[0] and "--to-base" in found[0]) if reason else not found


def test_a_new_genre_needs_only_configuration(make_rig, cli):
    rig = make_rig(genres={"slice-of-life": {"keywords": ["cosy"]}})
    assert "add it under `genres`" in cli("publish", "mecha", rig.adapter()).err
    version = rig.publish("slice-of-life")
    rig.finish(rig.begin(version, "slice-of-life"))
    assert cli("status").data["slice-of-life"]["stable"] == version
    assert rig.engine.requests[0]["prompt"] == default_texts("general")[0]


def test_the_gate_scores_the_stores_own_texts(rig, cli, tmp_path):
    (tmp_path / "texts.txt").write_text("A tale of two rival chefs.\n")
    assert cli("publish", "shonen", rig.adapter(), "--eval", tmp_path / "absent").status == 2
    assert rig.keys("files/") == []
    version = cli("publish", "shonen", rig.adapter(), "--eval", tmp_path / "texts.txt").data["version"]
    publish(rig.registry, "shonen", rig.adapter(2))
    rig.step(rig.begin(version))
    assert {r["prompt"] for r in rig.engine.requests if "prompt" in r} == {"A tale of two rival chefs."}


ONE, TWO = "Start with the first, it is short.", "進撃の巨人がおすすめです。"
TURNS = [{"role": "user", "content": "What should I read?"}, {"role": "assistant", "content": TWO}]


@pytest.mark.parametrize(
    ("name", "content", "encoding"),
    [
        ("a.txt", f"{ONE}\r\n\r\n{TWO}\r\n{ONE}", "utf-8-sig"),
        ("a.txt", f"{ONE}\n{TWO}", "utf-16"),
        ("a.txt", f"{ONE}\n{TWO}", "cp932"),
        ("a.csv", f"id|text\n1|{ONE}\n2|{TWO}\n", "cp932"),
        ("a.jsonl", f"{json.dumps({'Text': ONE})}\n\n{json.dumps({'messages': TURNS})}\n", "utf-8-sig"),
        ("a", f"{json.dumps({'prompt': 'Hi', 'completion': ONE})}\n{json.dumps({'text': TWO})}", "utf-8"),
        ("a.json", json.dumps([ONE, {"text": TWO}], indent=2), "utf-8"),
        ("a.CSV", f"Shonen texts\nid;TEXT\n1;{ONE}\n\n2;{TWO}\n", "utf-8-sig"),
        ("a.csv", f'id,text\n1,"{ONE}"\n2,{TWO}\n', "utf-8"),
        ("a.csv", f'text\n"{ONE}"\n{TWO}\n', "utf-8"),
        ("a.csv", f"text\n{ONE}\n{TWO}\n", "utf-8"),
    ],
)
def test_evaluation_files_read_alike_however_they_were_saved(tmp_path, name, content, encoding):
    (tmp_path / name).write_bytes(content.encode(encoding))
    assert read_evaluation(tmp_path / name).texts == [ONE, TWO]


def test_long_evaluation_files_become_a_few_short_texts(tmp_path):
    (tmp_path / "a.txt").write_text(" ".join(f"word{n}" for n in range(9000)) + "\n" + "漫" * 900)
    found = read_evaluation(tmp_path / "a.txt")
    assert len(found.texts) == MAX_TEXTS < found.found and max(map(len, found.texts)) <= MAX_CHARS


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "no text"),
        (b'{"text": "long enough text"}\n{"te', "line 2"),
        (b'{"title": "x"}', "has no text"),
        (b"\xff\x00\x01", "Save it as UTF-8 text.$"),
        (b"x" * (2**20 + 1), "1 MiB"),
    ],
    ids=range(5),
)
def test_a_bad_evaluation_file_names_its_fault(tmp_path, content, cause):
    (tmp_path / "a.jsonl").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        read_evaluation(tmp_path / "a.jsonl")
