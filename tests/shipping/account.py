"""An emulated AWS account: ministack, and scripted answers for the services that it lacks."""

import io
import json
import subprocess
import tarfile
import tempfile
import urllib.request
import zipfile
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

import boto3
import numpy as np

from mangaassist.config.artifacts import ImageArtifact, record_artifacts
from mangaassist.config.names import Stack, stack_name
from mangaassist.release.checks.setup import BOOTSTRAP_PARAMETER
from mangaassist.release.quantization import folder as quantization_folder
from mangaassist.release.quantization import store as quantization_store
from mangaassist.release.quantization.records import Origin
from tests.shipping.stand_in_engine import push
from tests.shipping.wire import AwsError
from tests.support.adapter_folders import TINY, write_tensors

SOURCE = "Qwen/Qwen2.5-7B-Instruct"
ENDPOINT_QUOTA, JOB_QUOTA = "ml.g5.xlarge for endpoint usage", "ml.g5.4xlarge for training job usage"


_SESSION = boto3.Session()
"""Made before any wire is laid, so that a wire sees only the product's calls."""


@cache
def _client(service, url):
    return _SESSION.client(service, endpoint_url=url)


def write_model(folder, files=None):
    folder.mkdir(parents=True, exist_ok=True)
    small = {
        "tokenizer.json": b"{}",
        "tokenizer_config.json": b"{}",
        "chat_template.jinja": b"{{ messages }}",
    }
    for name, content in (small | {"config.json": json.dumps(TINY).encode()} | (files or {})).items():
        (folder / name).write_bytes(content)
    write_tensors(folder / "model.safetensors", {"model.embed_tokens.weight": np.ones((100, 32))})
    return folder


def describe_endpoint(name, status, config, **more):
    now = datetime.now(UTC)
    return {
        "EndpointName": name,
        "EndpointArn": f"arn:aws:sagemaker:us-east-1:000000000000:endpoint/{name}",
        "EndpointStatus": status,
        "EndpointConfigName": config,
        "CreationTime": now,
        "LastModifiedTime": now,
        **more,
    }


class Account:
    def __init__(self, url):
        self.url = url
        self._opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        self._opener.open(f"{url}/_ministack/reset", b"").close()

    def client(self, service):
        return _client(service, self.url)

    def bootstrap(self, version=30):
        self.client("ssm").put_parameter(Name=BOOTSTRAP_PARAMETER, Value=str(version), Type="String")

    def add_search_role(self):
        """The emulator would name a service-linked role otherwise than AWS does."""
        self.client("iam").create_role(
            RoleName="AWSServiceRoleForAmazonOpenSearchService", AssumeRolePolicyDocument="{}"
        )

    def add_stack(self, env, stack, resources, outputs):
        template = {"Resources": resources, "Outputs": {key: {"Value": v} for key, v in outputs.items()}}
        cloudformation, name = self.client("cloudformation"), stack_name(env, stack)
        cloudformation.create_stack(StackName=name, TemplateBody=json.dumps(template))
        cloudformation.get_waiter("stack_create_complete").wait(
            StackName=name, WaiterConfig={"Delay": 0.05, "MaxAttempts": 600}
        )

    def add_artifact_stack(self, env):
        """The parts of the real one that `build` and `promote` use."""
        resources = {"Models": {"Type": "AWS::S3::Bucket", "Properties": {"BucketName": f"{env}-models"}}}
        outputs = {"ModelBucket": f"{env}-models", "BuildProject": f"{env}-builder"}
        for image in ("vllm", "orchestrator"):
            properties = {"RepositoryName": f"{env}/{image}", "ImageTagMutability": "IMMUTABLE"}
            resources[image] = {"Type": "AWS::ECR::Repository", "Properties": properties}
            outputs[f"{image.title()}Repository"] = f"000000000000.dkr.ecr.us-east-1.example/{env}/{image}"
        self.add_stack(env, Stack.ARTIFACTS, resources, outputs)

    def add_weights(self, env, lock):
        with tempfile.TemporaryDirectory() as name:
            folder = write_model(Path(name))
            manifest = quantization_folder.seal(
                folder, source=Origin(name=SOURCE, identity="0"), source_bytes=1, quantization="awq"
            )
            artifact = quantization_store.artifact_of(manifest)
            quantization_store.upload(self.client("s3"), f"{env}-models", folder, artifact.prefix)
        record_artifacts(lock, env, model=artifact)
        return artifact

    def push(self, repository, tag, layer, **image):
        return push(f"{self.url.removeprefix('http://')}/{repository}:{tag}", layer, **image)

    def add_artifacts(self, env, lock):
        self.add_artifact_stack(env)
        self.add_weights(env, lock)
        for image in ("vllm", "orchestrator"):
            digest = self.push(f"{env}/{image}", "abc", image.encode() * 300_000)
            record_artifacts(lock, env, **{image: ImageArtifact(tag="abc", digest=digest)})

    def layer(self, repository, reference):
        base = f"{self.url}/v2/{repository}"
        manifest = json.load(self._opener.open(f"{base}/manifests/{reference}"))
        return self._opener.open(f"{base}/blobs/{manifest['layers'][0]['digest']}").read()

    def image_files(self, repository, reference):
        with tarfile.open(fileobj=io.BytesIO(self.layer(repository, reference))) as archive:
            files = (member for member in archive if member.isfile())
            return {m.name.removeprefix("./"): archive.extractfile(m).read() for m in files}


class Quotas(dict):
    """Service Quotas: values by name, one to a page."""

    def __init__(self, wire):
        super().__init__({"ml.m5.large for endpoint usage": 4, ENDPOINT_QUOTA: 12, JOB_QUOTA: 1})
        wire.answers["service-quotas.GetServiceQuota"] = lambda _: {"Quota": self._quota(ENDPOINT_QUOTA)}
        wire.answers["service-quotas.ListServiceQuotas"] = self._page
        wire.answers["service-quotas.ListAWSDefaultServiceQuotas"] = lambda _: {"Quotas": []}

    def _quota(self, name):
        code = "L-1928E07B" if name == ENDPOINT_QUOTA else f"L-{list(self).index(name):08}"
        return {"QuotaName": name, "QuotaCode": code, "Value": float(self[name])}

    def _page(self, params):
        at = int(params.get("NextToken", 0))
        more = {"NextToken": str(at + 1)} if at + 1 < len(self) else {}
        return {"Quotas": [self._quota(list(self)[at])], **more}


class CodeBuild:
    """Unpacks a build's source and runs its buildspec's commands in a shell, when it is first polled."""

    def __init__(self, wire, account):
        self.builds, self._requests, self._account = {}, {}, account
        wire.answers["codebuild.StartBuild"] = self._start
        wire.answers["codebuild.ListBuildsForProject"] = lambda _: (
            {"ids": [*self.builds]} if self.builds else {}
        )
        wire.answers["codebuild.BatchGetBuilds"] = self._get
        self.paused = False

    def _start(self, params):
        name = f"{params['projectName']}:{len(self.builds)}"
        source = {"type": params["sourceTypeOverride"], "location": params["sourceLocationOverride"]}
        self.builds[name] = {"id": name, "buildStatus": "IN_PROGRESS", "source": source}
        self._requests[name] = params
        return {"build": dict(self.builds[name])}

    def _get(self, params):
        if self.paused:
            raise AwsError("ExpiredTokenException", "The security token has expired")
        seen = [dict(self.builds[name]) for name in params["ids"]]
        for name in params["ids"]:
            if request := self._requests.pop(name, None):
                self.builds[name] |= self._run(request)
        return {"builds": seen}

    def _run(self, request):
        bucket, _, key = request["sourceLocationOverride"].partition("/")
        source = self._account.client("s3").get_object(Bucket=bucket, Key=key)["Body"].read()
        with tempfile.TemporaryDirectory() as folder:
            zipfile.ZipFile(io.BytesIO(source)).extractall(folder)
            for command in json.loads(request["buildspecOverride"])["phases"]["build"]["commands"]:
                if subprocess.run(["sh", "-c", command], cwd=folder).returncode:
                    phase = {"phaseType": "BUILD", "contexts": [{"message": "Error while executing command"}]}
                    logs = {"groupName": "builds", "streamName": "one", "deepLink": "https://console.example"}
                    return {"buildStatus": "FAILED", "phases": [phase], "logs": logs}
        return {"buildStatus": "SUCCEEDED"}
