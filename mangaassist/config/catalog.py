"""The section that steers retrieval."""

from mangaassist.config.section import Section


class CatalogConfig(Section):
    include_adult: bool = False
    """Whether adult titles may be recommended."""
