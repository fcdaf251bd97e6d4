import asyncio
import contextlib

import pytest
import pytest_asyncio

from tests.support.chat_system import chat_system


@pytest.fixture(scope="module")
def start_system(aws, redis_url, sample_search_url, tokenizer):
    def start(redis=redis_url, **settings):
        return chat_system(aws, redis, sample_search_url, tokenizer, **settings)

    return start


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def _shared_system(start_system, request):
    """One task holds the system open, since a task group must be left by the task that entered it."""
    started, finished = asyncio.get_running_loop().create_future(), asyncio.Event()

    async def hold():
        async with start_system(**getattr(request.module, "SETTINGS", {})) as system:
            started.set_result(system)
            await finished.wait()

    holding = asyncio.create_task(hold())
    await asyncio.wait([started, holding], return_when=asyncio.FIRST_COMPLETED)
    with contextlib.ExitStack() as stack:
        stack.callback(finished.set)
        yield started.result() if started.done() else holding.result()
    await holding


@pytest_asyncio.fixture(loop_scope="module")
async def system(_shared_system):
    """The module's system, started with its `SETTINGS` and cleared of faults after each test."""
    yield _shared_system
    await _shared_system.reset()
