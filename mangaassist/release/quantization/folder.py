"""A servable model folder: what it must hold, and the digest that names it."""

import hashlib
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mangaassist.files.bounded import read_json_object
from mangaassist.release.quantization.records import MANIFEST, REPORT, File, Manifest

CHAT_TEMPLATE = "chat_template.jinja"
REQUIRED = ("config.json", "tokenizer.json", "tokenizer_config.json")
SMALL_FILES = (*REQUIRED, CHAT_TEMPLATE, "generation_config.json", "special_tokens_map.json", "LICENSE")
INDEX = "model.safetensors.index.json"
HUB_PATTERNS: dict[str, Any] = {
    "allow_patterns": [*SMALL_FILES, INDEX, "*.safetensors"],
    "ignore_patterns": ["consolidated*", "*/*"],
}
MAX_JSON_BYTES = 16 * 2**20


def is_weights(name: str) -> bool:
    """Mistral ships a second copy of its weights as `consolidated.safetensors`."""
    return name.endswith(".safetensors") and not name.startswith(("consolidated", "."))


def is_model_file(name: str) -> bool:
    return name in (*SMALL_FILES, INDEX) or is_weights(name)


def model_files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if is_model_file(path.name))


def weight_files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if is_weights(path.name))


def read_json(path: Path) -> dict[str, Any]:
    return read_json_object(path, MAX_JSON_BYTES, "Copy the model's file again.")


def chat_template(folder: Path) -> str | None:
    """Older models keep it in the tokenizer's configuration, some as a list of named templates."""
    if (folder / CHAT_TEMPLATE).exists():
        return (folder / CHAT_TEMPLATE).read_text(encoding="utf-8-sig")
    template = read_json(folder / "tokenizer_config.json").get("chat_template")
    if isinstance(template, list):
        template = next((entry["template"] for entry in template if entry.get("name") == "default"), None)
    return template if isinstance(template, str) else None


def copy_small_files(source: Path, target: Path) -> None:
    """The source's own tokenizer goes out, byte for byte, whatever a back end would have saved."""
    for name in SMALL_FILES:
        if (source / name).exists():
            shutil.copyfile(source / name, target / name)
    (target / CHAT_TEMPLATE).write_text(chat_template(source) or "", encoding="utf-8")


def copy_weights(source: Path, target: Path) -> None:
    for path in [*weight_files(source), *source.glob(INDEX)]:
        shutil.copyfile(path, target / path.name)


def describe(paths: list[Path]) -> dict[str, File]:
    files = {}
    for path in sorted(paths):
        with path.open("rb") as stream:
            sha256 = hashlib.file_digest(stream, "sha256").hexdigest()
        files[path.name] = File(bytes=path.stat().st_size, sha256=sha256)
    return files


def digest_of(files: Mapping[str, File]) -> str:
    """The same as `sha256sum * | sha256sum` over those files."""
    listing = "".join(f"{files[name].sha256}  {name}\n" for name in sorted(files))
    return "sha256:" + hashlib.sha256(listing.encode()).hexdigest()


def seal(folder: Path, **facts: Any) -> Manifest:
    """Write the manifest and the report of a finished folder."""
    files = describe(list(folder.iterdir()))
    manifest = Manifest(digest=digest_of(files), files=files, **facts)
    (folder / REPORT).write_text(manifest.report(), encoding="utf-8")
    (folder / MANIFEST).write_text(manifest.model_dump_json(indent=2, exclude_none=True), encoding="utf-8")
    return manifest
