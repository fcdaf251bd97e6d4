"""vLLM by itself, with the flags that the stack would give it."""

import os
import tempfile
import urllib.request
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from benchmarks.shopping.visits import say
from containers.vllm.drafts import Drafts
from containers.vllm.env import MachineEnv
from containers.vllm.process import engine_arguments, engine_variables
from mangaassist.config.environment import Config
from mangaassist.environments import install_environment
from mangaassist.local.engine.command import cpu_engine_command, cpu_variables
from mangaassist.local.engine.install import install_engine
from mangaassist.local.processes import Service, free_port, running
from mangaassist.local.servers import http_url
from mangaassist.planner.sizing import size


@dataclass(frozen=True)
class Running:
    url: str
    log: Path

    def drafts(self) -> Drafts:
        with urllib.request.urlopen(f"{self.url}/metrics") as response:
            return Drafts.counted(response.read().decode())


def gpu_engine_command() -> list[str]:
    pins = [Path(__file__).with_name("gpu_engine.txt")]
    python = install_environment("gpu-engine", pins, say, locked=False, gibibytes=12)
    return [str(python), *MachineEnv().engine_command[1:]]


@contextmanager
def engine(
    config: Config, model: Path, adapters: Mapping[str, Path], flags: Sequence[str] = ()
) -> Iterator[Running]:
    """`flags` win over the stack's."""
    port, on_cpu = free_port(), config.engine.device == "cpu"
    command = cpu_engine_command(install_engine(say)) if on_cpu else gpu_engine_command()
    modules = ("--lora-modules", *(f"{name}={folder}" for name, folder in adapters.items()))
    command += engine_arguments(str(model), port, [*size(config).engine_flags, *flags, *modules])
    with tempfile.TemporaryDirectory() as home:
        variables = engine_variables(os.environ, Path(home), cpu_variables() if on_cpu else {})
        service = Service("vLLM", command, f"{http_url(port)}/health", variables, start_seconds=600)
        with running(service, log := Path(home) / "log"):
            yield Running(http_url(port), log)
