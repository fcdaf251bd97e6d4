"""What the indexer Lambda does. It is the CLI's only way to OpenSearch, which sits inside the VPC."""

import asyncio
import tempfile
from pathlib import Path
from typing import Any

from mangaassist.aws.http import AwsHttp
from mangaassist.catalog.env import IndexerEnv
from mangaassist.catalog.indexer import Indexer
from mangaassist.catalog.opensearch import Json, OpenSearch
from mangaassist.catalog.retriever import Retriever
from mangaassist.catalog.upload import read_upload
from mangaassist.errors import MangaAssistError

_CALL_SECONDS = 300
_SEARCHES_AT_ONCE = 4


async def serve(event: Json, env: IndexerEnv, s3: Any) -> Json:
    """A failure that a person can act on comes back under `error`."""
    try:
        async with AwsHttp() as http:
            indexer = Indexer(OpenSearch(http, env.search_url, _CALL_SECONDS))
            match event:
                case {"action": "import", "key": str(key)}:
                    with tempfile.TemporaryDirectory() as folder:
                        upload = Path(folder, "catalog")
                        s3.download_file(env.catalog_bucket, key, str(upload))
                        return await indexer.replace(lambda: read_upload(upload))
                case {"action": "restore"}:
                    return await indexer.restore()
                case {"action": "status"}:
                    return await indexer.status()
                case {"action": "search", "queries": list(queries)}:
                    return {
                        "results": await search_all(Retriever(http, env.search_url, env.catalog), queries)
                    }
            raise MangaAssistError("The indexer does not know this request. Deploy the CLI's version.")
    except MangaAssistError as error:
        return {"error": str(error)}


async def search_all(retriever: Retriever, queries: list[Json]) -> list[list[Json]]:
    slots = asyncio.Semaphore(_SEARCHES_AT_ONCE)

    async def search(query: Json) -> list[Json]:
        async with slots:
            titles = await retriever.search(
                query["query"], shown=query.get("shown", ()), preferences=query.get("preferences", ())
            )
        return [{"id": title.id, "title": title.title, "genres": list(title.genres)} for title in titles]

    return await asyncio.gather(*map(search, queries))
