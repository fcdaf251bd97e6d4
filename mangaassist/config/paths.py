"""Where the project, its local state and its downloads live."""

import os
import sys
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent.parent
BUNDLED_PROJECT = PACKAGE / "_project"
"""In a wheel, the copy of the project that `mangaassist init` writes out."""


def project_root() -> Path:
    """`$MANGAASSIST_PROJECT`, else the nearest project at or above the working folder, else our own."""
    if chosen := os.environ.get("MANGAASSIST_PROJECT"):
        return Path(chosen).resolve()
    for folder in (Path.cwd(), *Path.cwd().parents):
        if (folder / "config").is_dir() and (folder / "containers" / "vllm").is_dir():
            return folder
    return BUNDLED_PROJECT if BUNDLED_PROJECT.is_dir() else PACKAGE.parent


def home() -> Path:
    """The local deployment's state."""
    if chosen := os.environ.get("MANGAASSIST_HOME"):
        return Path(chosen).resolve()
    root = project_root()
    return (Path.cwd() if root == BUNDLED_PROJECT else root) / ".mangaassist"


def cache() -> Path:
    """Downloads and builds that every project of this user shares."""
    if chosen := os.environ.get("MANGAASSIST_CACHE"):
        return Path(chosen).resolve()
    default = Path.home() / ("Library/Caches" if sys.platform == "darwin" else ".cache")
    return Path(os.environ.get("XDG_CACHE_HOME") or default) / "mangaassist"
