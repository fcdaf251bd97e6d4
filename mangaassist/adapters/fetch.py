"""Bring a version to an instance's disk, trusting nothing about it."""

import hashlib
import shutil
import tempfile
from pathlib import Path
from typing import Any

from mangaassist.adapters.bucket import AdapterBucket, files_prefix
from mangaassist.adapters.checking.check import check
from mangaassist.adapters.checking.target import Target
from mangaassist.adapters.version import CONFIG_FILE, WEIGHTS_FILE, AdapterError, Manifest, content_hash


def fetch(s3: Any, bucket: str, version: str, folder: Path, target: Target) -> Manifest:
    """Afterwards `folder` holds the verified version. On any failure it is left as it was."""
    store = AdapterBucket(s3, bucket)
    manifest = store.manifest(version)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".fetch-") as scratch:
        draft = Path(scratch, "adapter")
        draft.mkdir()
        for name in (CONFIG_FILE, WEIGHTS_FILE):
            body = store.open(files_prefix(manifest.genre, manifest.hash) + name)
            if body is None:
                raise AdapterError(f"{version} was pruned. Publish its folder again to bring it back.")
            with body, (draft / name).open("wb") as file:
                shutil.copyfileobj(body, file, 1024 * 1024)
        _verify(draft, version, manifest.hash, target)
        if folder.exists():
            folder.rename(Path(scratch, "replaced"))
        draft.rename(folder)
    return manifest


def file_sha256(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def _verify(folder: Path, version: str, expected: str, target: Target) -> None:
    found = content_hash((folder / CONFIG_FILE).read_bytes(), file_sha256(folder / WEIGHTS_FILE))
    if found != expected:
        raise AdapterError(
            f"The files of {version} do not match its hash. Roll it back, prune it and publish it again."
        )
    if problems := check(folder, target).problems:
        raise AdapterError(f"{version} cannot be served. {' '.join(problems)}")
