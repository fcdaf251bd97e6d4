"""Other ways to serve the same conversations. Each has the machine to itself, and gives its best run."""

import asyncio
import json
import os
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.shopping.replay import Run, replay
from benchmarks.shopping.visits import DTYPES, Request, say
from containers.vllm.engine import COMPLETIONS
from containers.vllm.process import engine_arguments, engine_variables
from mangaassist.config import paths
from mangaassist.environments import install_environment
from mangaassist.local.engine.command import cpu_engine_command, cpu_variables
from mangaassist.local.installs import install
from mangaassist.local.processes import LOOPBACK, Service, free_port, running
from mangaassist.local.servers import http_url, plain_environment

HERE = Path(__file__).parent
CORES = len(os.sched_getaffinity(0))
LLAMA_CPP = "llama.cpp * cpu*"
WINDOW = 4096


class Work(NamedTuple):
    """One turn. Its reply is held to the length that MangaAssist gave, so both sides make as many tokens."""

    adapter: str
    prompt: list[int]
    tokens: int


@dataclass(frozen=True)
class Served:
    python: Path
    """The engine's."""
    model: Path
    adapters: dict[str, Path]


def transformers_peft(served: Served, visits: list[list[Work]]) -> Run:
    job = {
        "model": str(served.model),
        "adapters": {name: str(folder) for name, folder in served.adapters.items()},
        "visits": [[work._asdict() for work in visit] for visit in visits],
    }
    printed = subprocess.check_output(
        [served.python, HERE / "transformers_peft.py"], input=json.dumps(job), text=True
    )
    return Run(**json.loads(printed), tokens=sum(work.tokens for visit in visits for work in visit))


def stock_vllm(served: Served, visits: list[list[Work]]) -> Run:
    """vLLM's own LoRA path, whose cost follows `--max-lora-rank`, so that is the adapters' own rank."""
    configs = [json.loads((each / "adapter_config.json").read_text()) for each in served.adapters.values()]
    flags = ["--worker-cls", "auto", "--enforce-eager", "--max-model-len", str(WINDOW), "--enable-lora"]
    flags += ["--max-loras", str(len(configs)), "--max-lora-rank", str(max(each["r"] for each in configs))]
    flags += ["--lora-modules", *(f"{name}={folder}" for name, folder in served.adapters.items())]
    requests = [[_completion(work, model=work.adapter) for work in visit] for visit in visits]
    runs = []
    for dtype in DTYPES:
        port = free_port()
        arguments = engine_arguments(str(served.model), port, [*flags, "--dtype", dtype])
        with tempfile.TemporaryDirectory() as home:
            own = cpu_variables() | {"OMP_NUM_THREADS": str(CORES)}
            del own["GOMP_SPINCOUNT"]  # With the machine to itself, it does best to spin.
            variables = engine_variables(os.environ, Path(home), own)
            command = [*cpu_engine_command(served.python), *arguments]
            runs.append(_serve(command, variables, port, requests, f"{dtype}, {CORES} threads"))
    return max(runs, key=lambda run: run.rate)


def llama_cpp(served: Served, visits: list[list[Work]]) -> Run:
    """Its server batches only requests for the same adapter. Each shopper keeps a slot, and so its cache."""
    prefix = install(LLAMA_CPP, paths.cache() / "servers" / "llama.cpp", "llama.cpp", "", say)
    converter = install_environment("gguf", [HERE / "gguf.txt"], say)
    (packages,) = converter.parent.parent.glob("lib/*/site-packages")
    names = list(served.adapters)
    requests = [
        [
            _completion(work, id_slot=slot, lora=[{"id": names.index(work.adapter), "scale": 1}])
            for work in visit
        ]
        for slot, visit in enumerate(visits)
    ]
    runs = []
    for dtype in ("f16", "bf16") if "bfloat16" in DTYPES else ("f16",):
        with tempfile.TemporaryDirectory() as folder:
            model, *adapters = (f"{folder}/{number}.gguf" for number in range(len(names) + 1))
            convert = [
                served.python,
                HERE / "to_gguf.py",
                dtype,
                folder,
                served.model,
                *served.adapters.values(),
            ]
            subprocess.run(convert, check=True, env=os.environ | {"PYTHONPATH": str(packages)})
            port = free_port()
            command = [str(prefix / "bin" / "llama-server"), "--model", model, "--lora", ",".join(adapters)]
            command += ["--host", LOOPBACK, "--port", str(port), "--threads", str(CORES), "--offline"]
            command += ["--parallel", str(len(visits)), "--ctx-size", str(WINDOW * len(visits))]
            runs.append(_serve(command, plain_environment(), port, requests, f"{dtype}, {CORES} threads"))
    return max(runs, key=lambda run: run.rate)


def _completion(work: Work, **more: Any) -> Request:
    streamed = {"stream": True, "stream_options": {"include_usage": True}}
    held = {"max_tokens": work.tokens, "ignore_eos": True, "temperature": 0}
    return {"prompt": work.prompt, **held, **streamed, **more}


def _serve(
    command: list[str], variables: dict[str, str], port: int, requests: list[list[Request]], settings: str
) -> Run:
    service = Service(
        Path(command[0]).name, command, f"{http_url(port)}/health", variables, start_seconds=600
    )
    warming = [[first | {"prompt": first["prompt"][:8], "max_tokens": 4}] for first, *_ in requests]
    with tempfile.NamedTemporaryFile() as log, running(service, Path(log.name)):
        asyncio.run(replay(http_url(port) + COMPLETIONS, warming, settings))
        run = asyncio.run(replay(http_url(port) + COMPLETIONS, requests, settings))
    say(f"  {settings}: {run.rate:.1f} tokens/s")
    return run
