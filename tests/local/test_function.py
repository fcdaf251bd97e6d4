"""The process that keeps a Lambda handler warm."""

import asyncio
import time
from functools import cache

import aiohttp
import pytest

from mangaassist.local.standins.function import function_app
from mangaassist.local.standins.web import serving


async def invoke(handler, events, timeout=30):
    async with serving(function_app(handler, "f", timeout)) as url, aiohttp.ClientSession() as session:
        answers = await asyncio.gather(*(session.post(url, json=event) for event in events))
        return [await answer.json() for answer in answers]


async def test_a_burst_on_a_cold_function_sets_it_up_once():
    set_ups = []
    set_up = cache(lambda: set_ups.append(time.sleep(0.1)))
    assert await invoke(lambda event, context: set_up() or event, range(30)) == list(range(30))
    assert len(set_ups) == 1


@pytest.mark.parametrize(
    ("handler", "timeout", "kind"),
    [
        (lambda event, context: event["missing"], 30, "KeyError"),
        (lambda event, context: time.sleep(0.5), 0.05, "Sandbox.Timedout"),
        (lambda event, context: "a" * 6 * 2**20, 30, "Function.ResponseSizeTooLarge"),
    ],
)
async def test_a_failure_is_answered_in_lambdas_form(handler, timeout, kind):
    assert (await invoke(handler, [{}], timeout))[0]["errorType"] == kind
