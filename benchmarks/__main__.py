"""Run the benchmarks, one after another, since each needs the whole machine: `make bench`."""

import argparse
import subprocess
import sys
import time
from pathlib import Path

folder = Path(__file__).parent
names = [
    path.stem
    for path in sorted(folder.glob("[a-z]*.py"))
    if 'if __name__ == "__main__"' in path.read_text(encoding="utf-8")
]
parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("--without", nargs="+", choices=names, default=(), metavar="NAME", help="leave these out")
left_out, failed = parser.parse_args().without, []
for name in (name for name in names if name not in left_out):
    print(f"\n== python -m benchmarks.{name}", flush=True)
    started = time.monotonic()
    if subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], cwd=folder.parent).returncode:
        failed.append(name)
    print(f"== {name} took {time.monotonic() - started:.0f} s", flush=True)
sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)
