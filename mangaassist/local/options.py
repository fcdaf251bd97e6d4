"""What may differ between two starts of the same configuration."""

from mangaassist.config.section import Section


class Options(Section):
    engine_url: str | None = None
    """A running OpenAI-compatible server to use in place of the CPU engine."""
    scripted: str | None = None
    """A script in JSON, which puts a scripted engine in place of the CPU engine."""
    proxy: bool = False
    """Whether components' AWS calls pass through the proxy that records them and injects faults."""
    variables: dict[str, str] | None = None
    """More environment variables for the components."""
