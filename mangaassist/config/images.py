"""The section that pins the model image and the host that it runs on."""

from mangaassist.config.section import Section


class ImagesConfig(Section):
    inference_ami: str = "al2023-ami-sagemaker-inference-gpu-4-1"
    """SageMaker's host image. Its driver must support the model image's CUDA version."""
