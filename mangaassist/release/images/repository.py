"""One image's ECR repository."""

import base64
import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from mangaassist.config.names import Output
from mangaassist.deployment import Deployment
from mangaassist.errors import MangaAssistError
from mangaassist.release.images.context import Image

DOCKER_V2 = "application/vnd.docker.distribution.manifest.v2+json"
"""The one manifest format that SageMaker is known to accept."""

_ANY_FORMAT = [
    DOCKER_V2,
    "application/vnd.docker.distribution.manifest.list.v2+json",
    "application/vnd.oci.image.manifest.v1+json",
    "application/vnd.oci.image.index.v1+json",
]
_OUTPUTS = {"orchestrator": Output.ORCHESTRATOR_REPOSITORY, "vllm": Output.VLLM_REPOSITORY}


@dataclass(frozen=True)
class Manifest:
    digest: str
    media_type: str
    text: str

    @property
    def config(self) -> dict[str, Any]:
        """The descriptor (`digest`, `size`) of the blob that holds the image's settings."""
        return dict(json.loads(self.text)["config"])

    @property
    def blobs(self) -> list[dict[str, Any]]:
        return [self.config, *json.loads(self.text)["layers"]]


@dataclass(frozen=True)
class Login:
    url: str
    token: str
    """`user:password` in base64, as HTTP basic authentication takes it."""

    @property
    def password(self) -> str:
        return base64.b64decode(self.token).decode().partition(":")[2]


class Repository:
    def __init__(self, deployment: Deployment, image: Image) -> None:
        self._ecr = deployment.client("ecr")
        self._region = deployment.config.region
        output = deployment.output(_OUTPUTS[image])
        host, slash, path = output.partition("/")
        self.name = path if slash and "." in host else output

    @cached_property
    def uri(self) -> str:
        described = self._ecr.describe_repositories(repositoryNames=[self.name])
        return str(described["repositories"][0]["repositoryUri"])

    def login(self) -> Login:
        data = self._ecr.get_authorization_token()["authorizationData"][0]
        return Login(data["proxyEndpoint"], data["authorizationToken"])

    def find(self, reference: str) -> Manifest | None:
        """The image with a tag or a `sha256:` digest."""
        key = "imageDigest" if reference.startswith("sha256:") else "imageTag"
        images = self._ecr.batch_get_image(
            repositoryName=self.name, imageIds=[{key: reference}], acceptedMediaTypes=_ANY_FORMAT
        )["images"]
        if not images:
            return None
        text = images[0]["imageManifest"]
        media_type = json.loads(text).get("mediaType") or images[0].get("imageManifestMediaType", "unknown")
        return Manifest(images[0]["imageId"]["imageDigest"], media_type, text)

    def check_format(self, tag: str, manifest: Manifest) -> None:
        if manifest.media_type != DOCKER_V2:
            raise MangaAssistError(
                f"{self.name}:{tag} has a manifest of type {manifest.media_type}, which SageMaker and Lambda "
                f"may refuse. Delete it with `aws ecr batch-delete-image --region {self._region} "
                f"--repository-name {self.name} --image-ids imageTag={tag}`, and build it again with "
                "`--builder codebuild`."
            )
