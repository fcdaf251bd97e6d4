import re

import botocore.session
import pytest

from mangaassist.config.images import AMI_CUDA, ImagesConfig
from mangaassist.config.load import load_config
from mangaassist.errors import ConfigError
from mangaassist.release.images.context import IMAGES, build_context, instructions
from tests.shipping.conftest import ROOT

OLD_HOST = "al2-ami-sagemaker-inference-gpu-3-1"


def test_the_hosts_cuda_versions_are_those_of_sagemaker_s_api_reference():
    variant = botocore.session.get_session().get_service_model("sagemaker").shape_for("ProductionVariant")
    text = re.sub("<[^>]+>", " ", variant.members["InferenceAmiVersion"].documentation)
    assert dict(re.findall(r"(al\S+-gpu-\S+)\s+Accelerator: GPU.*?CUDA version: (\S+)", text)) == AMI_CUDA


@pytest.mark.parametrize(
    ("images", "says"),
    [
        ({"inference_ami": OLD_HOST}, "Set images.inference_ami to al2023-ami-sagemaker-inference-gpu-4-1"),
        ({"vllm_base": "vllm/vllm-openai:v0.40.0-cu131"}, "needs CUDA 13.1"),
        ({"vllm_base": "vllm/vllm-openai:v0.32.0-cu129", "inference_ami": OLD_HOST}, "stops at 12.4"),
        ({"vllm_base": "vllm/vllm-openai:v0.40.0"}, "Set images.cuda"),
        ({"vllm_base": "vllm/vllm-openai:v0.40.0", "cuda": "14.0"}, "needs CUDA 14.0"),
        ({"cuda": "12.4", "inference_ami": OLD_HOST}, "built for CUDA 13.0, not 12.4"),
        ({"inference_ami": "al2-ami-sagemaker-inference-neuron-2"}, "not a known GPU host"),
        ({"inference_ami": None}, "images.inference_ami"),
        ({"vllm_base": "x; rm -r ."}, "images.vllm_base"),
    ],
)
def test_a_pair_that_could_crash_is_refused_with_the_configuration(images, says):
    with pytest.raises(ConfigError, match=re.escape(says)):
        load_config("dev", ROOT, {"images": images})


@pytest.mark.parametrize(
    ("images", "cuda"),
    [
        ({"vllm_base": "1.dkr.ecr.us-east-1.amazonaws.com/hub/vllm/vllm-openai:v0.32.0@sha256:ab"}, "13.0"),
        ({"vllm_base": "vllm/vllm-openai:v0.32.0-cu129"}, "12.9"),
        (
            {"vllm_base": "a/b:cu131", "inference_ami": "al2023-ami-next", "inference_ami_cuda": "13.1"},
            "13.1",
        ),
    ],
)
def test_mirrors_older_builds_and_new_hosts_are_allowed(images, cuda):
    assert ImagesConfig(**images).image_cuda == cuda


@pytest.mark.parametrize("image", IMAGES)
def test_each_dockerfile_defaults_to_the_configured_base(image):
    context = build_context(ROOT, image, ImagesConfig())
    steps = instructions(context.files["Dockerfile"].decode())
    assert steps[0] == ("ARG", f"BASE_IMAGE={context.base}")
    assert {arguments.split()[0] for keyword, arguments in steps if keyword == "FROM"} == {"${BASE_IMAGE}"}
