"""Sections that size and shape the AWS resources around the model."""

from pydantic import Field

from mangaassist.config.section import Section


class NetworkConfig(Section):
    nat_gateways: int = Field(1, ge=1, le=3)
    """NAT gateways; callbacks to API Gateway need one."""


class AuthConfig(Section):
    issuer: str | None = None
    """An existing OIDC issuer's URL. Without it, the stacks create a Cognito user pool."""
    audiences: tuple[str, ...] = ()
    """The client ids or audiences to accept from `issuer`."""


class OrchestratorConfig(Section):
    cpu: int = 1024
    """CPU units per Fargate task."""
    memory_mib: int = 2048
    """Memory per Fargate task."""
    min_tasks: int = Field(1, ge=1)
    """Tasks that always run."""
    max_tasks: int = Field(4, ge=1)
    """The ceiling for autoscaling."""


class CacheConfig(Section):
    node_type: str = "cache.t4g.micro"
    """The ElastiCache node type."""
    nodes: int = Field(1, ge=1, le=6)
    """The primary and its replicas."""


class SearchConfig(Section):
    instance_type: str = "t3.small.search"
    """The OpenSearch data node type."""
    nodes: int = Field(1, ge=1)
    """Data nodes."""
    volume_gib: int = Field(10, ge=10)
    """Disk per data node."""
