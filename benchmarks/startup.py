"""How long `mangaassist --help` takes, beside starting Python and doing nothing."""

import statistics
import subprocess
import sys
import time
from pathlib import Path


def median_seconds(*command: str) -> float:
    times = []
    for _ in range(21):
        started = time.perf_counter()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        times.append(time.perf_counter() - started)
    return statistics.median(times)


if __name__ == "__main__":
    bare = median_seconds(sys.executable, "-c", "")
    ours = median_seconds(str(Path(sys.executable).with_name("mangaassist")), "--help")
    print(f"python alone {bare:.3f} s, mangaassist --help {ours:.3f} s ({ours / bare:.1f}x)")
