"""Build and push an image with a container engine on this machine."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from mangaassist.deployment import Deployment
from mangaassist.errors import MangaAssistError
from mangaassist.progress import Progress
from mangaassist.release.images.context import WEIGHTS_FOLDER, BuildContext
from mangaassist.release.images.repository import Repository
from mangaassist.release.weights import Weights


def answers(engine: str) -> bool:
    """A client on the PATH is not enough: Docker's is often there with no engine running."""
    if shutil.which(engine) is None:
        return False
    probes = [["info"], ["buildx", "version"]] if engine == "docker" else [["info"]]
    try:
        return all(
            subprocess.run([engine, *probe], capture_output=True, timeout=15).returncode == 0
            for probe in probes
        )
    except (subprocess.TimeoutExpired, OSError):
        return False


def build_commands(engine: str, base: str, reference: str) -> list[list[str]]:
    """What builds the working folder and pushes it as one linux/amd64 image with a Docker v2 manifest."""
    common = ["--platform", "linux/amd64", "--build-arg", f"BASE_IMAGE={_qualified(base)}"]
    if engine == "docker":
        # Attestations would turn the image into an OCI index.
        plain = ["--provenance=false", "--sbom=false"]
        output = f"type=image,name={reference},oci-mediatypes=false,push=true"
        return [["docker", "buildx", "build", *common, *plain, "--output", output, "."]]
    return [
        [engine, "build", *common, "--format", "docker", "--tag", reference, "."],
        [engine, "push", "--format", "v2s2", reference],
    ]


def login_command(engine: str, repository_uri: str) -> list[str]:
    return [engine, "login", "--username", "AWS", "--password-stdin", repository_uri.partition("/")[0]]


def build_here(
    engine: str,
    deployment: Deployment,
    context: BuildContext,
    weights_prefix: str | None,
    progress: Progress,
) -> None:
    repository = Repository(deployment, context.image)
    with tempfile.TemporaryDirectory(prefix="mangaassist-build-") as name:
        folder = Path(name)
        if weights_prefix:
            Weights(deployment, weights_prefix).download(folder / WEIGHTS_FOLDER, progress)
        context.write(folder)
        _run(login_command(engine, repository.uri), folder, repository.login().password)
        for command in build_commands(engine, context.base, f"{repository.uri}:{context.tag}"):
            _run(command, folder)


def _qualified(image: str) -> str:
    """Podman asks which registry a short name means, and fails when no one is there to answer."""
    first, slash, _ = image.partition("/")
    has_host = slash and ("." in first or ":" in first or first == "localhost")
    return image if has_host else f"docker.io/{image}"


def _run(command: list[str], folder: Path, secret: str = "") -> None:
    # Standard output is kept for the command's own result.
    status = subprocess.run(command, cwd=folder, input=secret.encode(), stdout=sys.__stderr__).returncode
    if status:
        raise MangaAssistError(
            f"`{' '.join(command[:2])}` failed with status {status}; its output is above. "
            "Run the command again, or build on AWS with `--builder codebuild`."
        )
