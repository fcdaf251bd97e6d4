"""Put the deployable project inside the wheel's one package, as mangaassist/_project."""

import runpy
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class BundleProject(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":  # A checkout is its own project.
            return
        root = Path(self.root)
        manifest = runpy.run_path(str(root / "mangaassist" / "release" / "manifest.py"))
        for name in manifest["project_files"](root):
            build_data["force_include"][str(root / name)] = f"mangaassist/_project/{name}"
