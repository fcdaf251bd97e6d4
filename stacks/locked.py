"""The weights and images that the stacks refer to, and what happens while some are missing."""

from dataclasses import dataclass
from typing import Self

from aws_cdk import CfnParameter, CfnRule, Fn, Stack

from mangaassist.config.artifacts import LOCK_FILE, Artifacts
from mangaassist.config.environment import Config
from mangaassist.errors import ConfigError
from mangaassist.release.locked import mismatches

_NO_DIGEST = "sha256:" + "0" * 64
_NO_PREFIX = "models/missing/"
_KINDS = {
    "model": ("model weights", "quantize"),
    "vllm": ("model image", "build"),
    "orchestrator": ("orchestrator image", "build"),
}
"""Each entry of the lock file: what it is, and the command that makes it."""


@dataclass(frozen=True)
class Locked:
    model_prefix: str
    base_model: str
    vllm_digest: str
    orchestrator_digest: str
    problem: str | None
    """What is missing and what to run. Placeholders stand in for it, so that synthesis still works."""

    @classmethod
    def check(cls, config: Config, artifacts: Artifacts) -> Self:
        model, vllm, orchestrator = artifacts.model, artifacts.vllm, artifacts.orchestrator
        if vllm and vllm.cuda and (mismatch := config.images.pair_problem(vllm.cuda)):
            raise ConfigError(f"{LOCK_FILE}: {mismatch}.")
        return cls(
            model_prefix=model.prefix if model else _NO_PREFIX,
            base_model=model.source if model else config.model.source,
            vllm_digest=vllm.digest if vllm else _NO_DIGEST,
            orchestrator_digest=orchestrator.digest if orchestrator else _NO_DIGEST,
            problem=_problem(config, artifacts),
        )

    def stop_deploy_if_incomplete(self, stack: Stack) -> None:
        """CloudFormation checks a template's rules before it touches any resource."""
        if self.problem is None:
            return
        state = CfnParameter(stack, "LockedArtifacts", default="missing", description=self.problem)
        rule = CfnRule(stack, "ArtifactsAreLocked")
        rule.add_assertion(Fn.condition_equals(state.value_as_string, "present"), self.problem)


def _problem(config: Config, artifacts: Artifacts) -> str | None:
    absent = {name: f"it has no {what}" for name, (what, _) in _KINDS.items() if not getattr(artifacts, name)}
    problems = mismatches(config, artifacts) | absent
    if not problems:
        return None
    cli = f"mangaassist --env {config.name}"
    commands = dict.fromkeys(
        f"`{cli} {command}`" for name, (_, command) in _KINDS.items() if name in problems
    )
    return (
        f"{LOCK_FILE} is not ready for {config.name}: {'; '.join(problems.values())}. "
        f"Run {' and '.join(commands)}, then deploy again; or run `{cli} deploy`, which does every step."
    )
