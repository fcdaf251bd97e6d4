"""ministack, serving DynamoDB, S3, Cognito, Step Functions and the rest on loopback."""

import asyncio
import os

from hypercorn.asyncio import serve
from hypercorn.config import Config
from ministack.app import app

from mangaassist.local.processes import LOOPBACK


async def main() -> None:
    config = Config()
    config.bind = [f"{LOOPBACK}:{os.environ['GATEWAY_PORT']}"]
    config.keep_alive_timeout = 75
    config.keep_alive_max_requests = 1 << 30
    config.backlog = 1024
    config.graceful_timeout = 0.2
    config.loglevel = "WARNING"
    await serve(app, config)


if __name__ == "__main__":
    asyncio.run(main())
