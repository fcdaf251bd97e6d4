"""What a deploy does about the lock file."""

import json

import pytest

from mangaassist.config.artifacts import Artifacts
from mangaassist.config.environment import Config
from mangaassist.errors import ConfigError
from stacks.locked import Locked
from tests.stacks.examples import LOCKED, MODEL, ORCHESTRATOR, STORE_ARTIFACTS, VLLM

OTHER_WEIGHTS = MODEL.model_copy(update={"digest": "sha256:" + "d" * 64})


def test_without_artifacts_every_stack_but_the_first_is_refused_before_any_resource(synthesized):
    local = synthesized("local")
    assert "ArtifactsAreLocked" not in local.templates["Artifacts"]["Rules"]
    for stack in ("Network", "Data", "Model", "Chat"):
        template = local.templates[stack]
        (assertion,) = template["Rules"]["ArtifactsAreLocked"]["Assertions"]
        parameter, wanted = assertion["Assert"]["Fn::Equals"]
        assert template["Parameters"][parameter.strip("<>")]["Default"] != wanted
        assert (
            "`mangaassist --env local quantize` and `mangaassist --env local build`"
            in assertion["AssertDescription"]
        )


def test_the_stack_that_receives_artifacts_deploys_first(prod):
    stacks = json.loads((prod.folder / "manifest.json").read_text())["artifacts"]
    assert stacks["MangaAssist-prod-Artifacts"]["dependencies"] == ["MangaAssist-prod-Artifacts.assets"]
    assert "MangaAssist-prod-Artifacts" in stacks["MangaAssist-prod-Network"]["dependencies"]
    assert "MangaAssist-prod-Model" in stacks["MangaAssist-prod-Chat"]["dependencies"]


def test_locked_artifacts_are_referenced_by_digest(prod):
    assert "ArtifactsAreLocked" not in json.dumps(prod.raw)
    assert prod.one("SageMaker::Model").props["PrimaryContainer"]["Image"].endswith(f"@{VLLM.digest}")
    functions = [
        prod.function(name).props["Code"]["ImageUri"] for name in ("authorizer", "indexer", "rollout")
    ]
    assert all(uri.endswith(f"@{ORCHESTRATOR.digest}") for uri in [prod.container["Image"], *functions])


@pytest.mark.parametrize(
    ("delivery", "artifacts", "commands"),
    [
        ("s3", LOCKED, []),
        ("s3", Artifacts(vllm=VLLM, orchestrator=ORCHESTRATOR), ["quantize"]),
        ("s3", Artifacts(model=MODEL, vllm=VLLM), ["build"]),
        ("s3", STORE_ARTIFACTS, ["build"]),
        (
            "s3",
            LOCKED.model_copy(update={"model": MODEL.model_copy(update={"source": "other/model"})}),
            ["quantize"],
        ),
        ("image", STORE_ARTIFACTS, []),
        ("image", LOCKED, ["build"]),
        ("image", STORE_ARTIFACTS.model_copy(update={"model": OTHER_WEIGHTS}), ["build"]),
        ("image", Artifacts(), ["quantize", "build"]),
    ],
)
def test_the_message_names_just_the_commands_that_are_needed(delivery, artifacts, commands):
    problem = Locked.check(Config(name="prod", model={"delivery": delivery}), artifacts).problem or ""
    assert [command for command in ("quantize", "build") if f"--env prod {command}`" in problem] == commands


def test_a_locked_image_that_is_newer_than_the_hosts_driver_is_refused(declare):
    newer = LOCKED.model_copy(update={"vllm": VLLM.model_copy(update={"cuda": "13.2"})})
    with pytest.raises(ConfigError, match=r"artifacts\.lock\.json: the model image needs CUDA 13\.2"):
        declare("prod", artifacts=newer)


def test_a_host_that_is_older_than_the_configured_image_is_refused(declare):
    with pytest.raises(ConfigError, match=r"stops at 12\.4"):
        declare("prod", {"images": {"inference_ami": "al2-ami-sagemaker-inference-gpu-3-1"}})
