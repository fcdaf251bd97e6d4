"""A program's side of the runner: marked lines among its libraries' own output, and its model."""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mangaassist.errors import MangaAssistError
from mangaassist.model.folder import HUB_PATTERNS
from mangaassist.release.jobs.records import CHECKPOINTS, FAILURE_MARK, POSITION, POSITION_MARK, PROGRESS_MARK

_OUT_OF_MEMORY = ("out of memory", "can't allocate memory", "cannot allocate memory", "alloc_failed")


def say(message: str) -> None:
    print(f"\n{PROGRESS_MARK}{message}", flush=True)


def reach(label: str, done: int, total: int, unit: str, note: str = "") -> None:
    position = json.dumps([label, done, total, unit, note])
    (checkpoints() / POSITION).write_text(position, encoding="utf-8")
    print(f"\n{POSITION_MARK}{position}", flush=True)


def checkpoints() -> Path:
    return Path(os.environ[CHECKPOINTS])


def fetched(name: str, revision: str, folder: Path) -> Path:
    """A job is given no copy of a public hub model, since it downloads faster than a laptop uploads."""
    if folder.is_dir():
        return folder
    from huggingface_hub import snapshot_download

    say(f"Downloading {name}")
    return Path(snapshot_download(name, revision=revision, **HUB_PATTERNS))


def gpu_bytes() -> int:
    """The free memory of the GPU that torch would use."""
    import torch

    if not torch.cuda.is_available():
        raise MangaAssistError(
            f"torch finds no GPU that runs CUDA {torch.version.cuda}. It needs an NVIDIA GPU with driver 525 "
            "or newer: check `nvidia-smi`, or choose another place with --on."
        )
    return int(torch.cuda.mem_get_info()[0])


def has_bfloat16() -> bool:
    """Whether torch computes in it quickly on this CPU. Without the instructions, float32 is far quicker."""
    import torch

    return bool(torch.cpu._is_avx512_bf16_supported())


def is_out_of_memory(error: BaseException) -> bool:
    """torch reports a failed allocation as a plain RuntimeError on the CPU, and libraries wrap it."""
    cause: BaseException | None = error
    while cause:
        if isinstance(cause, MemoryError) or any(words in str(cause).lower() for words in _OUT_OF_MEMORY):
            return True
        cause = cause.__cause__ or cause.__context__
    return False


@contextmanager
def reporting(out_of_memory: str, failure_file: Path | None = None) -> Iterator[None]:
    """End the process with a plain reason. SageMaker shows `failure_file` as the job's."""
    try:
        yield
    except (MangaAssistError, MemoryError, RuntimeError, OSError) as error:
        known = isinstance(error, MangaAssistError)
        if not known and not is_out_of_memory(error):
            raise
        reason = str(error) if known else out_of_memory
        if failure_file:
            failure_file.write_text(reason, encoding="utf-8")
        print(f"\n{FAILURE_MARK}{json.dumps(reason)}", flush=True)
        sys.exit(getattr(error, "exit_code", 1))
