"""How an entry point talks to whoever started it: marked lines among its libraries' own output."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mangaassist.config.quantize import QuantizeConfig
from mangaassist.errors import MangaAssistError
from mangaassist.release.quantization.records import FAILURE_MARK, PROGRESS_MARK
from quantize.checks import explain_memory


def say(message: str) -> None:
    print(f"\n{PROGRESS_MARK}{message}", flush=True)


@contextmanager
def reporting(settings: QuantizeConfig, failure_file: Path | None = None) -> Iterator[None]:
    """End the process with a plain reason. SageMaker shows `failure_file` as the job's."""
    try:
        yield
    except (MangaAssistError, MemoryError, RuntimeError, OSError) as error:
        known = isinstance(error, MangaAssistError)
        if (reason := str(error) if known else explain_memory(error, settings)) is None:
            raise
        if failure_file:
            failure_file.write_text(reason, encoding="utf-8")
        print(f"\n{FAILURE_MARK}{json.dumps(reason)}", flush=True)
        sys.exit(getattr(error, "exit_code", 1))
