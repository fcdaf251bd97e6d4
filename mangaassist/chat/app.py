"""Start the orchestrator's parts, and stop them so that running replies finish."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import boto3
from aiohttp import web
from botocore.exceptions import BotoCoreError, ClientError

from mangaassist.aws.clients import new_client
from mangaassist.aws.dynamo import StoreError
from mangaassist.aws.http import AwsHttp
from mangaassist.chat.env import OrchestratorEnv
from mangaassist.chat.services import Services
from mangaassist.chat.tasks import stop
from mangaassist.config.names import bucket_and_key
from mangaassist.errors import ConfigError
from mangaassist.model.tokenizer import ChatTokenizer
from mangaassist.telemetry.logs import fields

_KEEPALIVE_SECONDS = 3600
"""Longer than the load balancer's idle timeout, so that it never reuses a connection that we are closing."""
log = logging.getLogger(__name__)


def load_tokenizer(model_uri: str) -> ChatTokenizer:
    bucket, prefix = bucket_and_key(model_uri.rstrip("/"))
    s3 = new_client(boto3.Session(), "s3")

    def read(name: str) -> bytes | None:
        try:
            return bytes(s3.get_object(Bucket=bucket, Key=f"{prefix}/{name}".lstrip("/"))["Body"].read())
        except (BotoCoreError, ClientError) as error:
            # Without leave to list the bucket, S3 answers 403 for a file that is not there.
            status = (
                error.response["ResponseMetadata"]["HTTPStatusCode"] if isinstance(error, ClientError) else 0
            )
            if status in (403, 404) and name == "chat_template.jinja":
                return None
            raise ConfigError(
                f"{model_uri} gave no {name}: {error}. Run `mangaassist quantize` and deploy again."
            ) from None

    return ChatTokenizer.load(read)


@asynccontextmanager
async def orchestrator(env: OrchestratorEnv, tokenizer: ChatTokenizer) -> AsyncIterator[Services]:
    async with AwsHttp() as http:
        services = Services.build(env, http, tokenizer)
        with suppress(StoreError):
            await services.routes.refresh()
            await services.access.refresh()
        upkeep = (services.routes, services.outcomes, services.admission, services.cache, services.signals)
        server = services.server()
        runner = web.AppRunner(server.application(), access_log=None, keepalive_timeout=_KEEPALIVE_SECONDS)
        # If any upkeep fails the task ends, and is replaced, instead of running on without it.
        async with asyncio.TaskGroup() as group:
            loops = [
                group.create_task(part.run())
                for part in (*upkeep, services.uncacher, services.access, services.meter, services.faq)
            ]
            await runner.setup()
            site = web.TCPSite(runner, env.host, env.port, backlog=2048)
            await site.start()
            log.info("listening", extra=fields(port=env.port))
            try:
                yield services
            finally:
                log.info("draining", extra=fields(running=len(services.tasks)))
                server.draining = True
                await site.stop()
                await services.tasks.drain(env.timeouts.drain)
                await runner.cleanup()
                await services.outcomes.flush()
                await stop(*loops)
                await asyncio.gather(services.meter.flush(), services.admission.withdraw())
        await services.redis.client.aclose()
