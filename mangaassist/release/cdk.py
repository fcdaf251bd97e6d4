"""Run the CDK's command line and the stateful guard on a project."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from mangaassist.config.environment import Config
from mangaassist.deployment import Deployment
from mangaassist.errors import MangaAssistError

_NEVER_CREATED = ("ROLLBACK_COMPLETE", "REVIEW_IN_PROGRESS", "DELETE_COMPLETE")


@dataclass(frozen=True)
class Cdk:
    root: Path
    config: Config

    def synthesize(self, lock: Path, assembly: Path) -> None:
        """Everything after this reads `assembly`, so what was checked is what is deployed."""
        app = shlex.join([sys.executable, "app.py"])
        context = ["--context", f"env={self.config.name}", "--context", f"artifacts={lock}"]
        self._run("synth", "--quiet", "--app", app, "--output", str(assembly), *context, quietly=True)

    def deploy(self, assembly: Path, stack: str | None = None) -> None:
        selection = [stack, "--exclusively"] if stack else ["--all", "--concurrency", "3"]
        self._run("deploy", *selection, "--app", str(assembly), "--require-approval", "never")

    def diff(self, assembly: Path) -> None:
        self._run("diff", "--app", str(assembly), "--method", "template")

    def dangers(self, deployment: Deployment, assembly: Path) -> str | None:
        """What the guard has against going from the deployed templates to the assembly's."""
        deployed = assembly.with_name(f"{assembly.name}-deployed")
        deployed.mkdir()
        cloudformation = deployment.client("cloudformation")
        for name, stack in deployment.stacks().items():
            if stack["StackStatus"] not in _NEVER_CREATED:
                body = cloudformation.get_template(StackName=name)["TemplateBody"]
                text = body if isinstance(body, str) else json.dumps(body)
                (deployed / f"{name}.template.json").write_text(text, encoding="utf-8")
        command = [sys.executable, "-m", "stacks.guard", str(deployed), str(assembly)]
        guard = subprocess.run(command, cwd=self.root, capture_output=True, text=True)
        if guard.returncode and not guard.stdout.strip():
            raise MangaAssistError(f"The stateful guard could not run:\n{guard.stderr.strip()}")
        return guard.stdout.strip() if guard.returncode else None

    def _run(self, *arguments: str, quietly: bool = False) -> None:
        environment = os.environ | {"AWS_REGION": self.config.region, "CDK_DISABLE_CLI_TELEMETRY": "true"}
        ended = subprocess.run(
            [cdk_program(self.root), *arguments, "--no-notices"],
            cwd=self.root,
            env=environment,
            stdin=subprocess.DEVNULL,
            # Standard output is kept for the command's own result.
            stdout=subprocess.PIPE if quietly else sys.__stderr__,
            stderr=subprocess.STDOUT,
            text=True,
        )
        if ended.returncode:
            output = f":\n{ended.stdout.strip()}" if quietly else "; its output is above."
            raise MangaAssistError(f"`cdk {arguments[0]}` failed with status {ended.returncode}{output}")


def cdk_program(root: Path) -> str:
    """The version that package-lock.json pins, installed on first use."""
    program = root / "node_modules" / ".bin" / "cdk"
    if not program.exists():
        npm = shutil.which("npm")
        install = [npm or "npm", "ci", "--no-audit", "--no-fund", "--include=dev"]
        if not npm or subprocess.run(install, cwd=root, stdout=sys.__stderr__).returncode:
            raise MangaAssistError(f"The CDK could not be installed. Run `npm ci` in {root}.")
    return str(program)
