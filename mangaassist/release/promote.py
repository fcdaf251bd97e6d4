"""Copy one environment's locked weights and images to another, byte for byte."""

import asyncio
from dataclasses import dataclass
from pathlib import Path

from mangaassist.config.artifacts import ImageArtifact, ModelArtifact, read_artifacts, record_artifacts
from mangaassist.config.environment import Config
from mangaassist.deployment import Deployment
from mangaassist.errors import MangaAssistError
from mangaassist.progress import Progress
from mangaassist.release.account import connect
from mangaassist.release.images.context import IMAGES, Image
from mangaassist.release.images.registry import copy_image
from mangaassist.release.images.repository import Repository
from mangaassist.release.locked import mismatches
from mangaassist.release.weights import Weights


@dataclass(frozen=True)
class Source:
    """An environment to copy from, and how to sign in to its account."""

    config: Config
    profile: str | None = None
    role: str | None = None

    def connect(self) -> Deployment:
        return connect(self.config, self.profile, self.role)


def promotable(lock: Path, source: str, target: Config) -> tuple[ModelArtifact, dict[Image, ImageArtifact]]:
    """The source's locked artifacts, once it is clear that the target could run them."""
    artifacts = read_artifacts(lock, source)
    if not (artifacts.model and artifacts.vllm and artifacts.orchestrator):
        missing = [name for name in ("model", *IMAGES) if getattr(artifacts, name) is None]
        raise MangaAssistError(
            f"{lock.name} has no {' or '.join(missing)} for {source}. "
            f"Run `mangaassist --env {source} deploy` first."
        )
    if problems := mismatches(target, artifacts):
        raise MangaAssistError(
            f"{target.name} cannot run what {source} has locked: {'; '.join(problems.values())}. "
            f"Make config/{target.name}.yaml agree with config/{source}.yaml."
        )
    return artifacts.model, {"orchestrator": artifacts.orchestrator, "vllm": artifacts.vllm}


def promote(source: Deployment, target: Deployment, lock: Path, progress: Progress) -> list[str]:
    """Returns what had to be copied. The lock file changes only once everything has arrived."""
    model, images = promotable(lock, source.config.name, target.config)
    copied = []
    weights = Weights(source, model.prefix)
    if problem := weights.problem():
        raise MangaAssistError(f"{problem}. Run `mangaassist --env {source.config.name} quantize`.")
    progress(f"Weights {model.digest}")
    if weights.copy_to(Weights(target, model.prefix), progress):
        copied.append("model")
    for image, entry in images.items():
        progress(f"Image {image}:{entry.tag}")
        if _copy(source, target, image, entry, progress):
            copied.append(image)
    record_artifacts(
        lock, target.config.name, model=model, vllm=images["vllm"], orchestrator=images["orchestrator"]
    )
    return copied


def _copy(
    source: Deployment,
    target: Deployment,
    image: Image,
    entry: ImageArtifact,
    progress: Progress,
) -> bool:
    origin, destination = Repository(source, image), Repository(target, image)
    if destination.find(entry.digest):
        return False
    if (manifest := origin.find(entry.digest)) is None:
        raise MangaAssistError(
            f"{origin.name} no longer has {entry.digest}. Run `mangaassist --env {source.config.name} build`."
        )
    origin.check_format(entry.tag, manifest)
    # Builds are not reproducible, so the target's own build of the same files may hold the immutable tag.
    taken = destination.find(entry.tag) is not None
    tag = f"{entry.tag}-{entry.digest.removeprefix('sha256:')[:12]}" if taken else entry.tag
    asyncio.run(copy_image(origin, destination, tag, manifest, progress))
    if destination.find(entry.digest) is None:
        raise MangaAssistError(f"{destination.name} did not keep {entry.digest}. Run the command again.")
    return True
