"""How a laptop starts the model container's launcher."""

import json
import os
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

import psutil

from mangaassist.config import paths
from mangaassist.config.launcher import LauncherEnv, MachineEnv
from mangaassist.config.runtime import PREFIX
from mangaassist.local.engine.attached import api_key

LAUNCHER = (sys.executable, "-m", "containers.vllm", "serve")
"""Run it in the project's root, with the stack's variables and those of `launcher_variables`."""
SCRIPTS = Path(__file__).with_name("scripts")
BLOCK_TOKENS = 32
"""The prefix cache reuses whole blocks, and vLLM's 128 for the CPU would waste most of a short turn."""


def launcher_variables(
    port: int,
    model_dir: Path,
    scratch_dir: Path,
    *,
    engine_command: Sequence[str] | None = None,
    engine_url: str | None = None,
) -> dict[str, str]:
    """What the image would set. Give the command that starts an engine, or a running engine's address.

    With an address, `model_dir` needs only the `config.json` that adapters are checked against.
    """
    values = {"HOST": "127.0.0.1", "PORT": port, "MODEL_DIR": model_dir, "SCRATCH_DIR": scratch_dir}
    if engine_url:
        values |= {"ENGINE_URL": engine_url, "START_SECONDS": 60}
        if key := api_key():
            values["ENGINE_API_KEY"] = key
    else:
        values["ENGINE_COMMAND"] = json.dumps(list(engine_command or ()))
        values["ENGINE_VARIABLES"] = json.dumps(cpu_variables())
        values["ENGINE_OVERRIDES"] = json.dumps([] if has_bfloat16() else ["--dtype", "float32"])
        # On a busy laptop, one step of a healthy engine can take many seconds.
        values["STALL_SECONDS"] = 60
    return {PREFIX + name: str(value) for name, value in values.items()}


def on_machine(declared: Mapping[str, str], machine: Mapping[str, str]) -> dict[str, str]:
    """The stack's variables with `launcher_variables`. As on AWS, the user's flags and variables win."""
    users, ours = MachineEnv.from_env(declared), MachineEnv.from_env(machine)
    joined = MachineEnv(
        engine_overrides=ours.engine_overrides + users.engine_overrides,
        engine_variables=ours.engine_variables | users.engine_variables,
    )
    stall = LauncherEnv.variable("stall_seconds")
    patience = {stall: max(declared.get(stall, "0"), machine[stall], key=float)} if stall in machine else {}
    return {**declared, **machine, **joined.changes_to_env(), **patience}


def cpu_engine_command(python: Path) -> list[str]:
    """`python` is the one that `install_engine` returns. Run it with `cpu_variables`."""
    return [
        *(str(python), "-m", "cpu_server"),
        *("--worker-cls", "cpu_lora.Worker"),
        *("--block-size", str(BLOCK_TOKENS)),
        *("--distributed-executor-backend", "uni"),
    ]


def cpu_variables() -> dict[str, str]:
    return {
        "PYTHONPATH": str(SCRIPTS),
        # The environment is installed without bytecode, since the engine imports little of it.
        "PYTHONDONTWRITEBYTECODE": "",
        "VLLM_CACHE_ROOT": str(paths.cache() / "vllm"),
        "VLLM_CPU_KVCACHE_SPACE": "1",
        "VLLM_CPU_OMP_THREADS_BIND": "nobind",
        # With the `uni` executor, this keeps the model in the scheduler's process and saves a third one.
        "VLLM_ENABLE_V1_MULTIPROCESSING": "0",
        # Otherwise the first request for log-probabilities needs a C++ compiler, and waits for it.
        "TORCHDYNAMO_DISABLE": "1",
        "OMP_NUM_THREADS": str(threads()),
        # A thread that spins for long, while its peer waits for a busy core, makes the engine 3 times slower.
        "GOMP_SPINCOUNT": "1000",
        # Numba finds speculation's drafts. On OpenMP it would set torch's threads to one for every core.
        "NUMBA_THREADING_LAYER": "workqueue",
        "NUMBA_NUM_THREADS": "1",
    }


def threads() -> int:
    allowed = len(os.sched_getaffinity(0)) if sys.platform == "linux" else 1
    return min(8, allowed, psutil.cpu_count(logical=False) or allowed)


def has_bfloat16() -> bool:
    """Without instructions for it, a 16-bit type is slower than float32, which holds the same values."""
    described = Path("/proc/cpuinfo")
    return described.exists() and not {"avx512_bf16", "bf16"}.isdisjoint(described.read_text().split())
