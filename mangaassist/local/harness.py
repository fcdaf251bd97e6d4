"""A whole local deployment on scripted engines, with the means to break it, for tests and benchmarks."""

import json
import os
import signal
import subprocess
import sys
import time
import urllib.request
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import redis

from mangaassist.adapters.publish import seed
from mangaassist.client import ChatClient
from mangaassist.config.load import OVERRIDES, load_config
from mangaassist.config.names import Output, bucket_and_key
from mangaassist.errors import MangaAssistError
from mangaassist.local import lifecycle, processes
from mangaassist.local.addresses import Addresses
from mangaassist.local.cloud import Cloud
from mangaassist.local.options import Options
from mangaassist.local.servers import http_url
from mangaassist.local.standins.proxy import Call
from mangaassist.local.standins.scripted import Script
from mangaassist.local.state import Running, hold_file, log_file, running_deployment, running_state
from mangaassist.signin import shopper_token

TWO_OF_EACH = {"orchestrator": {"min_tasks": 2}, "endpoint": {"min_instances": 2, "slots_per_instance": 200}}


@contextmanager
def scripted_deployment(
    home: Path,
    overrides: Mapping[str, Any] = TWO_OF_EACH,
    script: Script | None = None,
    *,
    proxy: bool = True,
    variables: dict[str, str] | None = None,
) -> Iterator["Harness"]:
    """`overrides` go over config/local.yaml. Each genre gets a stable adapter with random weights."""
    home.mkdir(parents=True, exist_ok=True)
    (home / "overrides.yaml").write_text(json.dumps(dict(overrides)))
    script = script or Script()
    options = Options(scripted=script.model_dump_json(), proxy=proxy, variables=variables)
    progress = partial(print, file=sys.stderr)
    with lifecycle.started(home, options, progress, {OVERRIDES: str(home / "overrides.yaml")}):
        harness = Harness(home, overrides, script)
        time.sleep(2)  # Until the orchestrators have read the new routes.
        yield harness


class Harness:
    def __init__(self, home: Path, overrides: Mapping[str, Any], script: Script) -> None:
        self.home, self._script = home, script
        self.config = load_config("local", overrides=overrides)
        self.deployment = running_deployment(self.config, home)
        self.websocket_url = self.deployment.output(Output.WEBSOCKET_URL)
        self.page_url = self.deployment.output(Output.PAGE_URL)
        self._ports: dict[str, int] = json.loads((home / "ports.json").read_text())
        self._tokens: dict[str, str] = {}
        self.versions = {
            genre: seed(self.deployment, genre, self.write_adapter(home / "seeds" / genre, number))
            for number, genre in enumerate(self.config.genres)
        }
        """Each genre's first stable version."""

    # Using it.

    def token(self, user: str) -> str:
        if user not in self._tokens:
            self._tokens[user] = shopper_token(self.deployment, user)
        return self._tokens[user]

    def client(self, user: str, **options: Any) -> ChatClient:
        return ChatClient(self.websocket_url, self.token(user), **options)

    def cli(self, *arguments: str, stdin: str = "") -> subprocess.CompletedProcess[str]:
        env = os.environ | {"MANGAASSIST_HOME": str(self.home), OVERRIDES: str(self.home / "overrides.yaml")}
        command = [sys.executable, "-m", "mangaassist", *arguments]
        return subprocess.run(command, env=env, input=stdin, capture_output=True, text=True)

    def write_adapter(self, folder: Path, number: int) -> Path:
        """A valid rank-1 adapter for the served model, whose weights follow from `number`."""
        bucket, prefix = bucket_and_key(self.deployment.output(Output.MODEL_URI))
        base = json.load(
            self.deployment.client("s3").get_object(Bucket=bucket, Key=f"{prefix}config.json")["Body"]
        )
        width = base["hidden_size"]
        shapes = [
            (f"base_model.model.model.layers.{layer}.self_attn.q_proj.lora_{side}.weight", shape)
            for layer in range(base["num_hidden_layers"])
            for side, shape in (("A", [1, width]), ("B", [width, 1]))
        ]
        index = {
            name: {"dtype": "F32", "shape": shape, "data_offsets": [4 * width * at, 4 * width * (at + 1)]}
            for at, (name, shape) in enumerate(shapes)
        }
        header = json.dumps(index).encode()
        weights = np.random.default_rng(number).normal(0, 0.02, len(shapes) * width).astype("<f4")
        settings = {"peft_type": "LORA", "task_type": "CAUSAL_LM", "r": 1, "lora_alpha": 2}
        settings |= {"target_modules": ["q_proj"], "base_model_name_or_path": self.config.model.source}
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "adapter_config.json").write_text(json.dumps(settings))
        (folder / "adapter_model.safetensors").write_bytes(
            len(header).to_bytes(8, "little") + header + weights.tobytes()
        )
        return folder

    # Looking inside.

    def url(self, name: str) -> str:
        return http_url(self._ports[name])

    def services(self, prefix: str = "") -> dict[str, Running]:
        return {each.name: each for each in running_state(self.home).services if each.name.startswith(prefix)}

    def log(self, prefix: str) -> str:
        return "".join(
            log_file(self.home, name).read_text(errors="replace") for name in self.services(prefix)
        )

    def metric(self, name: str, adapter: str | None = None) -> float:
        """The sum of what the orchestrators and the launchers have emitted."""
        lines = (self.log("orchestrator") + self.log("model")).split("\n")[:-1]
        emitted = [json.loads(line) for line in lines if line.startswith('{"_aws"') and f'"{name}"' in line]
        return float(sum(each[name] for each in emitted if adapter in (None, each.get("Adapter"))))

    def engines(self) -> list[dict[str, Any]]:
        """Each instance's latest `requests`, `adapters`, and counts of `running` and `aborted` replies."""
        return [_http(f"{self.url(f'{name}-script')}/script") for name in self.services("model")]

    def calls(self) -> list[Call]:
        """The components' AWS calls so far: the latest hundred of each kind."""
        return [Call(**call) for call in _http(f"{self.url('proxy')}/_proxy/calls")]

    @cached_property
    def cloud(self) -> Cloud:
        """`cloud.templates.resolve(stack, value)` gives the local value of anything in a template."""
        folder = running_state(self.home).templates or self.home
        cloud = Cloud(folder, self.config.region, Addresses(self.home, proxied=True))
        cloud.assigned[cloud.templates.one("Cognito::UserPool")] = self.deployment.output(Output.USER_POOL)
        return cloud

    def redis_client(self) -> redis.Redis:
        password = (self.home / "redis" / "redis.conf").read_text().split()[-1]
        return redis.Redis(processes.LOOPBACK, self._ports["redis"], password=password)

    # Breaking it.

    def script(self, instances: str = "model", **changes: Any) -> None:
        """Set the engines' script to the first one with these changes."""
        for name in self.services(instances):
            _http(f"{self.url(f'{name}-script')}/script", self._script.model_dump() | changes)

    def faults(self, **by_signing_name: Mapping[str, Any]) -> None:
        """Replace the proxy's faults, as in `faults(dynamodb={"kind": "down"})`."""
        _http(f"{self.url('proxy')}/_proxy/faults", by_signing_name)

    def send_signal(self, name: str, number: int) -> None:
        """If that ends the service, the supervisor restarts it."""
        if process := self.services()[name].process.find():
            process.send_signal(number)

    def stop(self, name: str, number: int = signal.SIGKILL) -> None:
        """Signal the service and keep it down until `start`."""
        hold_file(self.home, name).parent.mkdir(exist_ok=True)
        hold_file(self.home, name).touch()
        self.send_signal(name, number)
        if number == signal.SIGKILL:
            wait_until(lambda: not self.services()[name].process.find(), f"{name} to die")

    def start(self, *names: str) -> None:
        for name in names:
            hold_file(self.home, name).unlink(missing_ok=True)
        for name in names:
            wait_until(partial(processes.is_healthy, self.services()[name].health), f"{name} to be healthy")

    def heal(self) -> None:
        """Undo every fault."""
        self.faults()
        held = [name for name in self.services() if hold_file(self.home, name).exists()]
        for name in self.services():
            self.send_signal(name, signal.SIGCONT)
            hold_file(self.home, name).unlink(missing_ok=True)
        self.start(*held)
        self.script()
        self.start(*self.services())
        if held:
            time.sleep(1.1)  # Until the balancers have seen it, and the orchestrators try Redis again.


def wait_until(condition: Callable[[], object], what: str, seconds: float = 120) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise MangaAssistError(f"Waited {seconds:g} s for {what}.")
        time.sleep(0.05)


def _http(url: str, body: object = None) -> Any:
    data = None if body is None else json.dumps(body).encode()
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, data, timeout=30) as answer:
        return json.load(answer)
