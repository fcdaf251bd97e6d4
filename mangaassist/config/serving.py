"""Sections that describe the model, the engine and the endpoint that runs them."""

from typing import Literal

from pydantic import Field

from mangaassist.config.section import Section


class ModelConfig(Section):
    source: str = "Qwen/Qwen2.5-7B-Instruct"
    """The unquantized model: a Hugging Face id, an `s3://` prefix or a folder."""
    revision: str | None = None
    """The hub revision of `source`."""
    quantization: Literal["awq", "none"] = "awq"
    """How the served weights are stored."""
    delivery: Literal["s3", "image"] = "s3"
    """Whether instances read the weights from S3, or find them baked into the image."""


class EngineConfig(Section):
    dtype: Literal["float16", "bfloat16", "float32"] = "bfloat16"
    """The type of activations and adapters."""
    max_model_len: int = Field(4096, ge=256)
    """The context window in tokens, reply included."""
    gpu_memory_utilization: float = Field(0.90, gt=0, le=1)
    """The share of GPU memory that vLLM may take."""
    max_lora_rank: Literal[1, 8, 16, 32, 64, 128, 256, 320, 512] = 64
    """The highest adapter rank that the engine can load."""
    max_loras: int | None = Field(None, ge=1)
    """Adapter slots on the GPU. By default one per genre, plus two for canaries."""
    max_cpu_loras: int | None = Field(None, ge=1)
    """Adapters kept in host memory. By default as many as `max_loras`."""


class ScheduledScaling(Section):
    name: str
    """What the schedule is for, such as `chapter-drop`."""
    cron: str
    """When it applies, in Application Auto Scaling's six-field form."""
    timezone: str = "UTC"
    """The IANA time zone of `cron`."""
    min_instances: int = Field(ge=1)
    """The fleet's floor from then on."""


class EndpointConfig(Section):
    instance_type: str = "ml.g5.xlarge"
    """The SageMaker instance type."""
    min_instances: int = Field(2, ge=1)
    """Instances that always run."""
    max_instances: int = Field(4, ge=1)
    """The ceiling for autoscaling."""
    schedules: tuple[ScheduledScaling, ...] = ()
    """Scale-outs ahead of known peaks."""
