"""The orchestrator's entry point: `python -m mangaassist.chat`."""

import asyncio
import gc
import logging
import signal
import sys

import uvloop

from mangaassist.chat.app import load_tokenizer, orchestrator
from mangaassist.chat.env import OrchestratorEnv
from mangaassist.errors import MangaAssistError
from mangaassist.telemetry.logs import configure_logging


async def serve(env: OrchestratorEnv) -> None:
    stopping = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stopping.set)
    async with orchestrator(env, load_tokenizer(env.model_uri)):
        # Collections would otherwise walk botocore's models again and again, holding up every stream.
        gc.freeze()
        gc.set_threshold(20_000, 10, 10)
        await stopping.wait()


def main() -> int:
    configure_logging()
    try:
        uvloop.run(serve(OrchestratorEnv.from_env()))
    except MangaAssistError as error:
        logging.getLogger(__package__).error(str(error))
        return error.exit_code
    return 0


if __name__ == "__main__":
    sys.exit(main())
