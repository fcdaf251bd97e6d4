"""A model on the hub, in S3 or in a folder. Its small files and shapes can be read without its weights."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO

import huggingface_hub as hub
from huggingface_hub import errors as hub_errors
from huggingface_hub.utils import httpx  # type: ignore[attr-defined]
from huggingface_hub.utils.tqdm import disable_progress_bars

from mangaassist.adapters.checking.tensors import DamagedError, read_header
from mangaassist.config import paths
from mangaassist.config.names import bucket_and_key
from mangaassist.deployment import Deployment
from mangaassist.errors import InputError, MangaAssistError
from mangaassist.release.quantization import folder as folders
from mangaassist.release.quantization.records import Origin

Shapes = dict[str, tuple[int, ...]]


class FolderSource:
    def __init__(self, name: str, folder: Path) -> None:
        self.name, self._folder = name, folder

    @cached_property
    def origin(self) -> Origin:
        files = folders.describe(folders.model_files(self._folder))
        return Origin(name=self.name, identity=folders.digest_of(files))

    def small_files(self) -> Path:
        return self._folder

    def whole(self) -> Path:
        return self._folder

    def shapes(self) -> Shapes:
        shapes: Shapes = {}
        for path in folders.weight_files(self._folder):
            with path.open("rb") as file:
                shapes |= _shapes(str(path), file, path.stat().st_size)
        return shapes


class S3Source:
    def __init__(self, name: str, s3: Any) -> None:
        self.name, self._s3 = name, s3
        self._bucket, prefix = bucket_and_key(name)
        self._prefix = f"{prefix.rstrip('/')}/" if prefix else ""
        self.uri = f"s3://{self._bucket}/{self._prefix}"
        pages = s3.get_paginator("list_objects_v2").paginate(
            Bucket=self._bucket, Prefix=self._prefix, Delimiter="/"
        )
        found = {o["Key"].removeprefix(self._prefix): o for page in pages for o in page.get("Contents", [])}
        self._objects = {file: o for file, o in found.items() if folders.is_model_file(file)}
        listing = json.dumps(sorted((file, o["ETag"], o["Size"]) for file, o in self._objects.items()))
        self.origin = Origin(name=name, identity="etags:" + hashlib.sha256(listing.encode()).hexdigest())

    def small_files(self) -> Path:
        return self._download([file for file in self._objects if not folders.is_weights(file)])

    def whole(self) -> Path:
        return self._download(list(self._objects))

    def shapes(self) -> Shapes:
        shapes: Shapes = {}
        for file in filter(folders.is_weights, self._objects):
            answer = self._s3.get_object(Bucket=self._bucket, Key=self._prefix + file)
            shapes |= _shapes(self.uri + file, answer["Body"], answer["ContentLength"])
            answer["Body"].close()
        return shapes

    def _download(self, files: list[str]) -> Path:
        folder = paths.cache() / "sources" / self.origin.identity[-16:]
        folder.mkdir(parents=True, exist_ok=True)
        for file in files:
            if not (folder / file).exists():  # boto3 renames a download into place only when it is whole.
                self._s3.download_file(self._bucket, self._prefix + file, str(folder / file))
        return folder


class HubSource:
    """The hub's client finds the token by itself, in `HF_TOKEN` or from `hf auth login`."""

    def __init__(self, name: str, revision: str | None) -> None:
        self.name = name
        with _hub_errors(name):
            info = hub.model_info(name, revision=revision)
        self.origin = Origin(name=name, identity=str(info.sha), revision=revision)
        self.public = not (info.private or info.gated)

    def small_files(self) -> Path:
        return self._download(allow_patterns=list(folders.SMALL_FILES))

    def whole(self) -> Path:
        return self._download(**folders.HUB_PATTERNS)

    def shapes(self) -> Shapes:
        try:
            with _hub_errors(self.name):
                files = hub.get_safetensors_metadata(self.name, revision=self.origin.identity).files_metadata
        except hub_errors.NotASafetensorsRepoError:
            return {}
        return {name: tuple(t.shape) for file in files.values() for name, t in file.tensors.items()}

    def _download(self, **patterns: Any) -> Path:
        disable_progress_bars()
        with _hub_errors(self.name):
            return Path(hub.snapshot_download(self.name, revision=self.origin.identity, **patterns))


Source = FolderSource | S3Source | HubSource


def open_source(name: str, revision: str | None, root: Path, deployment: Deployment | None) -> Source:
    if name.startswith("s3://"):
        if deployment is None:
            raise InputError(f"{name} is read through a deployment. Choose one with --env, or run `up`.")
        return S3Source(name, deployment.client("s3"))
    if (folder := root / Path(name).expanduser()).is_dir():
        return FolderSource(name, folder.resolve())
    if name.startswith((".", "/", "~")):
        raise InputError(f"{folder} is not a folder. Check the path.")
    return HubSource(name, revision)


def check_source(source: Source) -> Shapes:
    """Return the shapes of an unquantized chat model, and refuse anything else."""
    folder = source.small_files()
    if missing := [name for name in folders.REQUIRED if not (folder / name).exists()]:
        raise InputError(f"{source.name} has no {', '.join(missing)}. Give a model that Transformers saved.")
    if not folders.chat_template(folder):
        raise InputError(f"{source.name} has no chat template. Choose the instruct version of the model.")
    if "quantization_config" in folders.read_json(folder / "config.json"):
        raise InputError(
            f"{source.name} is already quantized. Set model.source to the model that it was made from, and "
            f"run `mangaassist quantize --adopt {source.name}`."
        )
    if not (shapes := source.shapes()):
        raise InputError(f"{source.name} has no safetensors weights. Save the model in that format.")
    return shapes


def check_adoptable(ready: Source, source: Source) -> int:
    """Return the group size of a 4-bit checkpoint that vLLM can serve in the source's place."""
    path = ready.small_files() / "config.json"
    config = folders.read_json(path) if path.exists() else {}
    scheme: dict[str, Any] = config.get("quantization_config") or {}
    match scheme:
        case {"quant_method": "awq", "bits": 4, "group_size": int(size), "zero_point": True} if (
            str(scheme.get("version", "gemm")).lower() == "gemm"
        ):
            pass
        case {"format": "pack-quantized", "config_groups": {"group_0": {"weights": weights}, **others}} if (
            not others and weights.get("num_bits") == 4 and weights.get("actorder") not in ("group", True)
        ):
            size = weights.get("group_size")
        case _:
            raise InputError(
                f"{ready.name} is not a 4-bit AWQ checkpoint. Its config.json must describe AutoAWQ's GEMM "
                "format or compressed-tensors' pack-quantized one."
            )
    original = folders.read_json(source.small_files() / "config.json")
    for key in ("model_type", "hidden_size", "intermediate_size", "num_hidden_layers", "vocab_size"):
        if config.get(key) != original.get(key):
            raise InputError(
                f"{ready.name} was not made from {source.name}: its {key} is {config.get(key)}, not "
                f"{original.get(key)}. Set model.source to the model that it was made from."
            )
    if not ready.shapes():
        raise InputError(f"{ready.name} has no safetensors weights. Save the checkpoint in that format.")
    return int(size or 0)


def _shapes(label: str, file: BinaryIO, size: int) -> Shapes:
    try:
        return {tensor.name: tensor.shape for tensor in read_header(file, size)}
    except DamagedError as error:
        raise InputError(f"{label} {error}. Copy or download it again.") from None


@contextmanager
def _hub_errors(name: str) -> Iterator[None]:
    try:
        yield
    except hub_errors.HFValidationError:
        raise InputError(
            f"{name!r} is not a folder, an s3:// prefix or a hub id such as owner/name."
        ) from None
    except hub_errors.RevisionNotFoundError:
        raise InputError(f"{name} has no such revision. Check model.revision.") from None
    except hub_errors.RepositoryNotFoundError:
        raise InputError(
            f"{name} is not a folder, and the hub has no such model open to you. Check the name; for a "
            "private or gated model, set HF_TOKEN to a token that may read it."
        ) from None
    except (OSError, httpx.HTTPError) as error:
        reason = str(error).strip().partition("\n")[0].rstrip(".")
        raise MangaAssistError(
            f"{name} could not be read from the hub: {reason}. Check the name, the network and HF_TOKEN."
        ) from None
