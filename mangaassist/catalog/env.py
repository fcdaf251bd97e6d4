"""The indexer's environment variables."""

from mangaassist.config.catalog import CatalogConfig
from mangaassist.config.runtime import RuntimeEnv

UPLOAD_PREFIX = "imports/"
"""The CLI puts catalogs under this prefix of the catalog bucket, and the indexer reads them."""


class IndexerEnv(RuntimeEnv):
    search_url: str
    """The domain's address with its scheme, such as `https://vpc-….es.amazonaws.com`."""
    catalog_bucket: str
    catalog: CatalogConfig = CatalogConfig()
