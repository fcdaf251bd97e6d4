"""Run every benchmark, one after another, since each needs the whole machine: `make bench`."""

import subprocess
import sys
from pathlib import Path

folder = Path(__file__).parent
names = [
    path.stem
    for path in sorted(folder.glob("[a-z]*.py"))
    if 'if __name__ == "__main__"' in path.read_text(encoding="utf-8")
]
failed = []
for name in names:
    print(f"\n== python -m benchmarks.{name}", flush=True)
    if subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], cwd=folder.parent).returncode:
        failed.append(name)
sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)
