"""The section that steers `mangaassist quantize`."""

from mangaassist.config.section import Section


class QuantizeConfig(Section):
    group_size: int = 128
    """Weights that share one scale."""
    instance_type: str = "ml.g5.4xlarge"
    """The instance type of the SageMaker job."""
