"""Find the titles that answer a shopper's message."""

from collections.abc import Sequence

from mangaassist.aws.http import AwsHttp
from mangaassist.catalog.title import Title
from mangaassist.config.catalog import CatalogConfig
from mangaassist.errors import MangaAssistError


class SearchError(MangaAssistError):
    """OpenSearch could not be reached, or refused a request."""


class Retriever:
    def __init__(self, http: AwsHttp, search_url: str, config: CatalogConfig) -> None:
        self._http = http
        self._url = search_url.rstrip("/")
        self._config = config

    async def search(
        self, message: str, *, shown: Sequence[Sequence[str]] = (), preferences: Sequence[str] = ()
    ) -> list[Title]:
        """At most three titles. `shown` holds the title ids of each earlier turn, oldest first."""
        raise SearchError("Search is not available yet.")

    async def titles(self, ids: Sequence[str]) -> list[Title]:
        """The titles with these ids, in order, without those that have left the catalog."""
        raise SearchError("Search is not available yet.")
