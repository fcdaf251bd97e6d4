"""The trainer and the quantizer on this machine's GPU, with their time and their peak memory."""

import contextlib
import json
import os
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from unittest import mock

import psutil

from benchmarks.shopping.visits import say
from mangaassist.config import paths
from mangaassist.config.environment import Config
from mangaassist.config.hardware import Gpu
from mangaassist.config.load import load_config
from mangaassist.local.engine.install import download_model
from mangaassist.model.bundled import model_dimensions
from mangaassist.model.folder import read_json
from mangaassist.planner.engine import GIB
from mangaassist.planner.scenario import configured_shape
from mangaassist.release.jobs import tools
from mangaassist.release.quantization import store, workflow
from mangaassist.release.quantization.source import FolderSource
from mangaassist.release.training.execution import trainer
from mangaassist.release.training.sizing import training_bytes
from mangaassist.release.training.workflow import train
from mangaassist.training.material import gather
from mangaassist.training.shelves import sample_titles

_CONTEXT_GIB = 0.8
"""What CUDA takes beside torch's allocator."""


def write_random_model(name: str, folder: Path) -> None:
    """A bundled model's dimensions, with the local model's tokenizer filled up to its vocabulary."""
    small = load_config("local").model
    shutil.copytree(
        download_model(small.source, small.revision, say, weights=False),
        folder,
        ignore=shutil.ignore_patterns("*.safetensors"),
    )
    dimensions, tokenizer = model_dimensions(name), read_json(folder / "tokenizer.json")
    words = tokenizer["model"]["vocab"]
    words |= {f"word{number}": number for number in range(len(words), dimensions["vocab_size"])}
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    (folder / "config.json").write_text(json.dumps(dimensions))
    program = trainer("", 0, "")
    python = tools.environment(program.environment, program.pins, paths.project_root(), "cuda", say)
    subprocess.run([python, Path(__file__).with_name("random_weights.py"), folder], check=True)


@contextlib.contextmanager
def held_to(smaller: Gpu, card: Gpu) -> Iterator[None]:
    """Jobs that start meanwhile run out of memory where they would on the smaller GPU."""
    share = min(1, (smaller.memory_gib - _CONTEXT_GIB) / card.memory_gib)
    with mock.patch.dict(os.environ, PYTORCH_CUDA_ALLOC_CONF=f"per_process_memory_fraction:{share:.4f}"):
        yield


def train_adapter(config: Config, folder: Path) -> None:
    titles, source = sample_titles(), FolderSource(config.model.source, Path(config.model.source))
    materials, root = [gather(config, next(iter(config.genres)), titles)], paths.project_root()

    def work() -> None:
        train(config, materials, titles, source, root=root, on="gpu", progress=say)[0].save(folder)

    estimate = training_bytes(config, configured_shape(config)) / GIB
    print(f"Training: {_watched(work)}. The estimate is {estimate:.1f} GiB of GPU memory.", flush=True)


def quantize_model(config: Config, folder: Path) -> None:
    def work() -> None:
        outcome = workflow.quantize(
            config,
            root=paths.project_root(),
            lock_path=folder.with_suffix(".lock.json"),
            deployment=None,
            options=workflow.Options(on="gpu", force=True),
            progress=say,
        )
        print(outcome.manifest.report())
        shutil.move(store.built_folder(outcome.artifact), folder)

    print(f"Quantizing: {_watched(work)}.", flush=True)


def _watched(work: Callable[[], None]) -> str:
    started, on_gpu, on_host = time.monotonic(), 0, 0
    with ThreadPoolExecutor(1) as pool:
        working = pool.submit(work)
        while wait([working], timeout=0.5).not_done:
            used = _gpu_bytes_by_process()
            for child in psutil.Process().children():
                with contextlib.suppress(psutil.NoSuchProcess):
                    memory = child.memory_info()
                    on_gpu = max(on_gpu, used.get(child.pid, 0))
                    on_host = max(on_host, memory.rss - memory.shared)
        working.result()
    seconds = time.monotonic() - started
    return f"{seconds:.0f} s, {on_gpu / GIB:.1f} GiB of GPU memory and {on_host / GIB:.1f} GiB of the host's"


def _gpu_bytes_by_process() -> dict[int, int]:
    query = ["nvidia-smi", "--query-compute-apps=pid,used_memory", "--format=csv,noheader,nounits"]
    rows = (line.split(",") for line in subprocess.check_output(query, text=True).splitlines())
    return {int(pid): int(mebibytes) * 2**20 for pid, mebibytes in rows}
