"""Recompile the pinned requirements from pyproject.toml: `make requirements`.

Existing pins are kept where they still fit; pass `--upgrade` or `--upgrade-package NAME` to move them.
"""

import subprocess
import sys

from uv import find_uv_bin

from mangaassist.config.paths import project_root

# Later files are held to the first, so that the images run the versions that the tests ran.
PINS = {
    "requirements.txt": ["pyproject.toml", "--universal"],
    "requirements-dev.txt": ["pyproject.toml", "--universal", "--extra", "dev", "-c", "requirements.txt"],
    "containers/orchestrator/requirements.txt": [
        "containers/orchestrator/requirements.in",
        *("--python-platform", "x86_64-manylinux_2_36", "-c", "requirements.txt"),
    ],
    "containers/vllm/requirements.txt": [
        "containers/vllm/requirements.in",
        *("--python-platform", "x86_64-manylinux_2_35", "-c", "requirements.txt"),
    ],
}


def main(options: list[str]) -> None:
    common = ["--python-version", "3.11", "--no-annotate", "--custom-compile-command", "make requirements"]
    for output, arguments in PINS.items():
        command = [find_uv_bin(), "pip", "compile", "--quiet", *arguments, *common, *options, "-o", output]
        subprocess.run(command, cwd=project_root(), check=True)


if __name__ == "__main__":
    main(sys.argv[1:])
