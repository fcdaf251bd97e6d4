"""Make sure that both images are in ECR under their content-hash tags, and lock their digests."""

import asyncio
import platform
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from mangaassist.config.artifacts import Artifacts, ImageArtifact, read_artifacts, record_artifacts
from mangaassist.config.environment import Config
from mangaassist.deployment import Deployment
from mangaassist.errors import InputError, MangaAssistError
from mangaassist.progress import Progress
from mangaassist.release.images import codebuild, engines
from mangaassist.release.images.context import IMAGES, BuildContext, Image, build_context
from mangaassist.release.images.registry import image_settings
from mangaassist.release.images.repository import Manifest, Repository
from mangaassist.release.weights import Weights


@dataclass(frozen=True)
class Built:
    image: Image
    tag: str
    digest: str
    builder: str | None
    """None when the repository already had it."""

    def __str__(self) -> str:
        return f"{self.image}:{self.tag} " + (f"built with {self.builder}" if self.builder else "was there")


def context_for(root: Path, config: Config, image: Image, artifacts: Artifacts) -> BuildContext:
    if image != "vllm" or config.model.delivery != "image":
        return build_context(root, image, config.images)
    if artifacts.model is None:
        raise MangaAssistError(
            f"model.delivery is image, but no weights are locked for {config.name}. "
            f"Run `mangaassist --env {config.name} quantize` first."
        )
    return build_context(root, image, config.images, artifacts.model.digest)


def choose_builder(wanted: str) -> str:
    if wanted == "auto":
        # An Arm machine would have to emulate x86 for every step of a 10 GB image.
        native = platform.machine().lower() in ("x86_64", "amd64")
        return next((name for name in ("docker", "podman") if native and engines.answers(name)), "codebuild")
    if wanted != "codebuild" and not engines.answers(wanted):
        raise InputError(
            f"`{wanted} info` fails here{', or buildx is missing' if wanted == 'docker' else ''}. "
            "Install or start it, or use `--builder codebuild`."
        )
    return wanted


def build_images(
    deployment: Deployment,
    root: Path,
    lock: Path,
    progress: Progress,
    builder: str = "auto",
    images: Sequence[Image] = IMAGES,
) -> list[Built]:
    config = deployment.config
    artifacts = read_artifacts(lock, config.name)
    contexts = [context_for(root, config, image, artifacts) for image in images]
    chosen = cache(lambda: choose_builder(builder))
    results = []
    for context in contexts:
        repository, used = Repository(deployment, context.image), None
        if (manifest := repository.find(context.tag)) is None:
            used = chosen()
            progress(f"Building {context.image}:{context.tag} with {used}")
            _build(used, deployment, context, artifacts, progress)
            if (manifest := repository.find(context.tag)) is None:
                raise MangaAssistError(
                    f"{used} reported success, but {repository.name} has no image {context.tag}. "
                    "Read the build's output, and run the command again."
                )
        entry = _checked(config, repository, context, manifest)
        record_artifacts(lock, config.name, **{context.image: entry})
        results.append(Built(context.image, entry.tag, entry.digest, used))
    return results


def _build(
    builder: str,
    deployment: Deployment,
    context: BuildContext,
    artifacts: Artifacts,
    progress: Progress,
) -> None:
    prefix = artifacts.model.prefix if context.model_digest and artifacts.model else None
    if prefix and (problem := Weights(deployment, prefix).problem()):
        raise MangaAssistError(f"{problem}. Run `mangaassist --env {deployment.config.name} quantize`.")
    if builder == "codebuild":
        codebuild.build_on_aws(deployment, context, prefix, progress)
    else:
        engines.build_here(builder, deployment, context, prefix, progress)


def _checked(
    config: Config, repository: Repository, context: BuildContext, manifest: Manifest
) -> ImageArtifact:
    """Judge the image that arrived, since a base image's tag can move and an engine can ignore a flag."""
    repository.check_format(context.tag, manifest)
    settings = asyncio.run(image_settings(repository, manifest))
    if settings.get("architecture") != "amd64":
        raise MangaAssistError(
            f"{repository.name}:{context.tag} is built for {settings.get('architecture')}, not amd64. "
            f"Set images.{context.image}_base to an image that has a linux/amd64 variant."
        )
    cuda = None
    if context.image == "vllm":
        variables = "\n".join(settings.get("config", {}).get("Env") or [])
        declared = re.search(r"^CUDA_VERSION=(\d+\.\d+)", variables, re.MULTILINE)
        cuda = declared[1] if declared else config.images.image_cuda
        if problem := config.images.pair_problem(cuda):
            raise MangaAssistError(f"{context.base} was not locked: {problem}.")
    return ImageArtifact(
        tag=context.tag, digest=manifest.digest, model_digest=context.model_digest, cuda=cuda
    )
