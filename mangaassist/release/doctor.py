"""Find in seconds what would fail an hour into a deploy."""

from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from threading import Lock
from typing import Any

from botocore.exceptions import BotoCoreError, ClientError

from mangaassist.config.artifacts import Artifacts
from mangaassist.config.environment import Config
from mangaassist.deployment import Deployment, discover
from mangaassist.errors import MangaAssistError
from mangaassist.release.account import error_code, sign_in
from mangaassist.release.checks import artifacts as stored
from mangaassist.release.checks import machine, network, quotas, setup
from mangaassist.release.checks.finding import Finding

Check = Callable[[], Iterable[Finding]]
_CREATING_CLIENT = Lock()


class _Shared(Deployment):
    """For checks that run side by side: a boto3 session makes one client at a time, and none waits long."""

    def client(self, service: str, **options: Any) -> Any:
        brief = {"connect_timeout": 5, "read_timeout": 15, "retries": {"total_max_attempts": 2}}
        with _CREATING_CLIENT:
            return super().client(service, **brief | options)


def examine_machine(config: Config) -> list[Finding]:
    return [machine.node(), machine.engine(config)]


def examine(config: Config, artifacts: Artifacts, may_quantize: bool = True) -> list[Finding]:
    findings = examine_machine(config)
    try:
        session, account = sign_in(config)
    except MangaAssistError as error:
        return [*findings, Finding("credentials", "fail", str(error))]
    findings.append(Finding("credentials", "ok", f"account {account} in {config.region}"))
    deployment = _Shared(config, discover(config, session).outputs, session)
    weights = _attempt("weights", lambda: stored.weights(deployment, artifacts))
    job_is_due = may_quantize and weights[0].status == "pending"
    return findings + _side_by_side(
        {
            "bootstrap": lambda: setup.bootstrap(deployment, account),
            "stacks": lambda: setup.stacks(deployment),
            "endpoint quota": lambda: quotas.endpoint_quota(deployment),
            "job quota": lambda: quotas.job_quota(deployment, job_is_due),
            "zones": lambda: network.zones(deployment),
            "search role": lambda: setup.search_role(deployment),
            "gateway role": lambda: setup.gateway_role(deployment),
            "certificate": lambda: setup.certificates(deployment),
            "weights": lambda: weights,
            "images": lambda: stored.images(deployment, artifacts),
            "adapters": lambda: stored.adapters(
                deployment, artifacts.model if weights[0].status == "ok" else None
            ),
        }
    )


def examine_artifacts(deployment: Deployment, artifacts: Artifacts) -> list[Finding]:
    """The last look before the stacks change, when nothing may be pending any more."""
    findings = [
        *stored.weights(deployment, artifacts),
        *stored.images(deployment, artifacts),
        *stored.adapters(deployment, artifacts.model),
    ]
    return none_pending(findings)


def none_pending(findings: list[Finding]) -> list[Finding]:
    return [replace(f, status="fail") if f.status == "pending" else f for f in findings]


def overruled(findings: list[Finding], checks: frozenset[str]) -> list[Finding]:
    """`checks` are named with hyphens for spaces."""
    return [
        replace(f, status="warn") if f.status == "fail" and f.check.replace(" ", "-") in checks else f
        for f in findings
    ]


def _side_by_side(checks: Mapping[str, Check]) -> list[Finding]:
    with ThreadPoolExecutor(len(checks)) as pool:
        return [finding for findings in pool.map(_attempt, checks, checks.values()) for finding in findings]


def _attempt(name: str, check: Check) -> list[Finding]:
    """A role that may deploy need not be allowed to read everything, so a refusal is only a warning."""
    try:
        return list(check())
    except ClientError as error:
        code = error_code(error)
        if code in ("NoSuchBucket", "RepositoryNotFoundException"):
            fix = "It was deleted outside CloudFormation. Create it again under the same name."
            return [Finding(name, "fail", str(error), fix)]
        fix = f"Allow {error.operation_name} to these credentials, or check it yourself."
        return [Finding(name, "warn", f"not checked: AWS answered {error.operation_name} with {code}", fix)]
    except BotoCoreError as error:
        return [Finding(name, "warn", f"not checked: {error}", "Check the network, and run doctor again.")]
    except MangaAssistError as error:
        return [Finding(name, "fail", str(error))]
