"""Decide at once whether a chat may start, so that a spike meets a refusal instead of a queue."""

import asyncio
import logging
import math
import random
import time
from collections import Counter, deque
from functools import partial
from typing import NamedTuple

from mangaassist.aws.api import ApiError, JsonApi
from mangaassist.aws.dynamo import Dynamo, StoreError
from mangaassist.aws.http import AwsHttp
from mangaassist.chat.env import OrchestratorEnv
from mangaassist.chat.failures import explain
from mangaassist.chat.peers import Peers
from mangaassist.chat.protocol import ChatError, Code
from mangaassist.chat.records import Turn
from mangaassist.chat.redis_link import RedisLink, digest
from mangaassist.config.shoppers import Kind, kind_of
from mangaassist.telemetry.logs import fields
from mangaassist.telemetry.metrics import Metric, Metrics

FLEET_POLL_SECONDS = 30
_SLOTS = "{admission}:slots"
_SCARCE = "{admission}:scarce"
_RECENT = ("started", "ended", "refused")
_LAST_STEP = 6
_MOST_UNRELEASED = 100
_ADMITTED, _BUSY, _CONCURRENT = 0, -1, -2
"""Any verdict above zero is the seconds until the shopper's rate allows another chat."""
log = logging.getLogger(__name__)

_ADMIT = """
local slots, own, started, ended, refused, scarce = unpack(KEYS)
local run, lease, concurrent, rate = ARGV[1], ARGV[2], ARGV[3] + 0, ARGV[4] + 0
local time = redis.call('TIME')
local now = time[1] + time[2] / 1e6
local debt = math.max(0, redis.call('PTTL', refused))
local function refuse(verdict)
  redis.call('SET', refused, 1, 'PX', math.min(debt + 2000, 60000))
  return verdict
end
for _, key in ipairs({slots, own, started}) do redis.call('ZREMRANGEBYSCORE', key, '-inf', now) end
if redis.call('ZCARD', started) >= rate then
  return refuse(math.max(1, math.ceil(redis.call('ZRANGE', started, 0, 0, 'WITHSCORES')[2] - now)))
end
local held = redis.call('ZCARD', own)
if held >= concurrent then return refuse(-2) end
local hasty = redis.call('EXISTS', ended, scarce) == 2 and 1 or 0
local ceiling = ARGV[debt > 8000 and #ARGV or math.min(5 + 2 * held + hasty, #ARGV)]
if redis.call('ZCARD', slots) >= ceiling + 0 then
  redis.call('SET', scarce, 1, 'EX', 60)
  return refuse(-1)
end
for key, seconds in pairs({[slots] = lease, [own] = lease, [started] = 60}) do
  redis.call('ZADD', key, now + seconds, run)
  redis.call('EXPIRE', key, math.ceil(seconds) + 1)
end
return 0
"""
"""From the fifth on, its arguments are `ceilings`. A refusal adds the shortest `retry_after` to a shopper's
debt, so only one who does not wait can run it up, and is then pushy."""
_RENEW = """
local now = redis.call('TIME')[1]
for _, key in ipairs(KEYS) do
  redis.call('ZADD', key, now + ARGV[2] + 1, ARGV[1])
  redis.call('EXPIRE', key, math.ceil(ARGV[2]) + 2)
end
"""
_RELEASE = """
redis.call('ZREM', KEYS[1], ARGV[1])
redis.call('ZREM', KEYS[2], ARGV[1])
return redis.call('SET', KEYS[3], 1, 'PX', 1000)
"""


class Allowance(NamedTuple):
    chats_per_minute: int
    concurrent_chats: int
    pushy: bool = False
    """Whether this task has seen the shopper keep asking when told to wait. Redis also watches for that."""


def ceilings(capacity: int, *, guest: bool, pushy: bool) -> list[int]:
    """How many slots may be taken, this chat's included, at each step back in line. The last holds beyond.

    Each step leaves another sixteenth of the slots to those ahead. A running chat costs two steps. Being a
    guest costs one, and so does asking the instant that a reply ends, while others are turned away.
    """
    first = _LAST_STEP if pushy else int(guest)
    left = [math.ceil(capacity * step / 16) for step in range(first, _LAST_STEP + 1)]
    return [max(capacity - each, min(capacity, 1)) for each in left]


class RateLimit:
    """Events per shopper and minute on this task. Its memory empties each minute."""

    def __init__(self, per_minute: int) -> None:
        self._per_minute = per_minute
        self._counts: Counter[str] = Counter()
        self._resets = 0.0

    def take(self, shopper: str, per_minute: int | None = None) -> int:
        """Zero, or the seconds to wait."""
        if (now := time.monotonic()) >= self._resets:
            self._counts, self._resets = Counter(), now + 60
        self._counts[shopper] += 1
        within = self._counts[shopper] <= (per_minute or self._per_minute)
        return 0 if within else math.ceil(self._resets - now)


class Admission:
    """Slots are leases in Redis that all tasks share. Without Redis, each task keeps to its share."""

    def __init__(self, link: RedisLink, http: AwsHttp, env: OrchestratorEnv) -> None:
        self._link = link
        self._env = env
        self._metrics = Metrics(env.environment)
        self._peers = Peers(Dynamo(http, env.timeouts.store), env.chat_table, env.min_tasks)
        url = http.endpoint("sagemaker") + "/"
        self._sagemaker = JsonApi(
            http=http, service="sagemaker", url=url, target="SageMaker", version="1.1", timeout=5
        )
        self._admit = link.client.register_script(_ADMIT)
        self._renew = link.client.register_script(_RENEW)
        self._release = link.client.register_script(_RELEASE)
        self._instances = env.min_instances
        self._running: Counter[str] = Counter()
        self._unreleased: deque[tuple[list[str], str]] = deque(maxlen=_MOST_UNRELEASED)
        self._rate = RateLimit(env.limits.chats_per_minute)

    @property
    def capacity(self) -> int:
        return self._env.slots_per_instance * self._instances

    async def admit(self, turn: Turn, allowance: Allowance | None = None) -> None:
        limits = allowance or Allowance(self._env.limits.chats_per_minute, self._env.limits.concurrent_chats)
        line = partial(ceilings, guest=kind_of(turn.shopper) is Kind.GUEST, pushy=limits.pushy)
        keys = [*_lease_keys(turn), *(_own(name, turn) for name in _RECENT), _SCARCE]
        values: list[str | float] = [turn.run, self._env.timeouts.lease]
        values += [limits.concurrent_chats, limits.chats_per_minute]
        await self._tell_releases()
        verdict = await self._link.call(lambda: self._admit(keys, [*values, *line(self.capacity)]))
        if verdict is None:
            share = await self._peers.share(self.capacity)
            verdict = self._admit_alone(turn.shopper, limits, line(share))
        if verdict == _BUSY:
            # Spread out, so that those refused together do not return together.
            raise ChatError(Code.BUSY, "Many shoppers are chatting. Try again shortly.", random.randint(2, 6))
        if verdict == _CONCURRENT:
            message = f"{limits.concurrent_chats} of your messages are being answered. Wait for one to end."
            raise ChatError(Code.RATE_LIMITED, message, 2)
        if verdict != _ADMITTED:
            message = f"You can send {limits.chats_per_minute} messages a minute. Try again shortly."
            raise ChatError(Code.RATE_LIMITED, message, verdict)
        self._running[turn.shopper] += 1

    async def renew(self, turn: Turn) -> None:
        """This also takes the slot again after Redis has lost it."""
        await self._link.call(lambda: self._renew(_lease_keys(turn), [turn.run, self._env.timeouts.lease]))

    async def release(self, turn: Turn) -> None:
        self._running[turn.shopper] -= 1
        if not self._running[turn.shopper]:
            del self._running[turn.shopper]
        self._unreleased.append(([*_lease_keys(turn), _own("ended", turn)], turn.run))
        await self._tell_releases()

    async def _tell_releases(self) -> None:
        """Also those that Redis missed, whose slots would stay taken until their leases end."""
        while self._unreleased and not self._link.resting:
            keys, run = self._unreleased.pop()
            if not await self._link.call(partial(self._release, keys, [run])):
                self._unreleased.append((keys, run))
                return

    async def run(self) -> None:
        """Follow the instances in service, and make this task known to the others, until cancelled."""
        while True:
            await asyncio.gather(self.count_instances(), self._announce())
            await asyncio.sleep(FLEET_POLL_SECONDS * random.uniform(0.8, 1.2))

    async def withdraw(self) -> None:
        await self._peers.withdraw()

    async def count_instances(self) -> None:
        """A failure leaves the last count in place."""
        try:
            endpoint = await self._sagemaker.call("DescribeEndpoint", EndpointName=self._env.endpoint_name)
        except ApiError as error:
            log.warning("the endpoint's instances could not be counted", extra=fields(cause=str(error)))
            self._metrics.count(Metric.DESCRIBE_FAILURES)
            return
        if variants := endpoint.get("ProductionVariants"):
            self._instances = max(1, sum(variant.get("CurrentInstanceCount", 0) for variant in variants))

    async def _announce(self) -> None:
        try:
            await self._peers.announce()
        except StoreError as error:
            explain(error, self._metrics)

    def _admit_alone(self, shopper: str, limits: Allowance, line: list[int]) -> int:
        if (held := self._running[shopper]) >= limits.concurrent_chats:
            return _CONCURRENT
        if self._running.total() >= line[min(2 * held, len(line) - 1)]:
            return _BUSY
        return self._rate.take(shopper, limits.chats_per_minute)


def _lease_keys(turn: Turn) -> list[str]:
    return [_SLOTS, _own("slots", turn)]


def _own(name: str, turn: Turn) -> str:
    return f"{{admission}}:{name}:{digest(turn.shopper)}"
