"""The time from a first `make up`, in a fresh copy with empty caches, until a chat is answered.

It is measured for version 0.1 and for the last commit, one after the other. It needs the network.
"""

import argparse
import os
import subprocess
import tempfile
import time
from pathlib import Path

from benchmarks import last_release
from benchmarks.shopping.visits import say

TARGET = 0.4
_CACHES = ("MANGAASSIST_CACHE", "UV_CACHE_DIR", "PIP_CACHE_DIR", "HF_HOME", "npm_config_cache")


def measure(commit: str, *, until_live: bool) -> dict[str, float]:
    with tempfile.TemporaryDirectory(prefix="mangaassist-") as scratch:
        # Root's OpenSearch runs as another user, and would otherwise be taken from a place that all share.
        Path(scratch).chmod(0o755)
        (project := Path(scratch, "project")).mkdir()
        last_release.unpack(project, commit)
        env = {name: value for name, value in os.environ.items() if not name.startswith("MANGAASSIST_")}
        env |= {name: str(Path(scratch, name.lower())) for name in _CACHES}
        began, marks = time.monotonic(), {}

        def run(mark: str, *command: str) -> None:
            subprocess.run(command, cwd=project, env=env, stdout=subprocess.DEVNULL, check=True)
            marks[mark] = time.monotonic() - began

        try:
            run("installed", "make", "install")
            run("up", "make", "up")
            run("answered", ".venv/bin/mangaassist", "chat", "Recommend a horror manga")
            if until_live:
                run("demo adapters live", ".venv/bin/mangaassist", "up", "--detach")
        finally:
            subprocess.run(["make", "down"], cwd=project, env=env, stdout=subprocess.DEVNULL)
    return marks


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--until-live", action="store_true", help="go on to wait for today's demo adapters")
    args = parser.parse_args()
    say("Version 0.1")
    then = measure(last_release.COMMIT, until_live=False)
    say("The last commit")
    now = measure("HEAD", until_live=args.until_live)
    print(f"{'seconds until':20}{'0.1':>8}{'now':>8}")
    for mark, seconds in now.items():
        print(f"{mark:20}{then.get(mark, then['up']):8.0f}{seconds:8.0f}")
    print(f"A chat is answered in {now['answered'] / then['answered']:.2f}× the time (target {TARGET}×).")


if __name__ == "__main__":
    main()
