"""Write out a deployable project, leaving alone every file that is already there."""

import json
import os
from dataclasses import dataclass, field
from importlib import metadata
from pathlib import Path

from mangaassist.config import paths
from mangaassist.errors import InputError
from mangaassist.release.manifest import project_files

README = """\
# MangaAssist

This project deploys the store's chat. Settings are in `config/`, and `artifacts.lock.json`, once it
exists, names the weights and images that each environment runs: commit it. The manual is `docs/` in
MangaAssist's own repository.

```sh
python3 -m venv .venv && . .venv/bin/activate
pip install -r requirements.txt    # Node.js 20 or newer is needed too
mangaassist up                     # the whole system on this machine
mangaassist --env dev doctor       # what an AWS account still lacks
mangaassist --env dev deploy
```
"""


@dataclass
class Written:
    created: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)
    """Files that exist and differ from ours."""


def write_project(target: Path) -> Written:
    files = _contents()
    for folder in {parent for name in files for parent in (target / name).parents}:
        if os.path.lexists(folder) and not folder.is_dir():
            raise InputError(f"{folder} is not a folder, so nothing was written. Choose another place.")
    written = Written()
    for name, content in sorted(files.items()):
        path = target / name
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            # Exclusive creation also refuses to write through a link.
            with path.open("xb") as stream:
                stream.write(content)
        except FileExistsError:
            same = path.is_file() and path.stat().st_size == len(content) and path.read_bytes() == content
            (written.unchanged if same else written.kept).append(name)
        else:
            written.created.append(name)
    return written


def own_requirement() -> str | None:
    """How to install this very copy again. The project is not on PyPI, where the name could be anyone's."""
    try:
        origin = json.loads(metadata.distribution("mangaassist").read_text("direct_url.json") or "{}")
    except metadata.PackageNotFoundError:
        return None
    if vcs := origin.get("vcs_info"):
        return f"mangaassist @ {vcs['vcs']}+{origin['url']}@{vcs['commit_id']}"
    return f"mangaassist @ {origin['url']}" if "url" in origin else None


def _contents() -> dict[str, bytes]:
    source = paths.BUNDLED_PROJECT if paths.BUNDLED_PROJECT.is_dir() else paths.PACKAGE.parent
    files = {name: (source / name).read_bytes() for name in project_files(source)}
    requirement = own_requirement() or "# mangaassist @ git+URL@COMMIT"
    pins = [line for line in files["requirements.txt"].decode().splitlines() if not line.startswith("#")]
    heading = (
        "# MangaAssist itself, from a place that your CI can reach, and the versions it was tested with."
    )
    files["requirements.txt"] = "\n".join([heading, requirement, *pins, ""]).encode()
    return files | {"README.md": README.encode()}
