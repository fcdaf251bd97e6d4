"""A steady load on vLLM, beside what the planner predicts for it."""

import asyncio
import random
import re
import statistics
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import aiohttp

from benchmarks.shopping import engines
from containers.vllm.engine import COMPLETIONS
from mangaassist.config.environment import Config
from mangaassist.config.hardware import Gpu
from mangaassist.model.request import sampled
from mangaassist.planner.scenario import configured_engine, configured_execution, configured_workload
from mangaassist.planner.sizing import size
from mangaassist.planner.steady import Workload, predict
from mangaassist.planner.step import chance_of_keeping
from mangaassist.reporting.tables import table

SECONDS = 10
_SETTLING_SECONDS = 2
_PLAIN_TOKENS = range(100, 30_000)


@dataclass(frozen=True)
class Timed:
    ttft_ms: float
    tpot_ms: float


async def load(url: str, config: Config, workload: Workload, chats: int) -> Timed:
    """Means, while that many chats are always in flight. Each repeats its own cached share."""
    chance, genres, timed = random.Random(), list(config.genres), list[Timed]()
    fresh, mean = round(workload.fresh_tokens), workload.output_tokens

    async def ask(session: aiohttp.ClientSession, shopper: int, tokens: int) -> Timed:
        cached = random.Random(shopper).choices(_PLAIN_TOKENS, k=round(workload.prompt_tokens) - fresh)
        body = sampled(genres[shopper % len(genres)], config.sampling) | {
            "prompt": cached + chance.choices(_PLAIN_TOKENS, k=fresh),
            "max_tokens": tokens,
            "ignore_eos": True,
            "stream": True,
        }
        sent = time.perf_counter()
        async with session.post(url + COMPLETIONS, json=body, raise_for_status=True) as answer:
            first, *_, last = [time.perf_counter() async for line in answer.content if line.strip()]
        return Timed(1000 * (first - sent), 1000 * (last - first) / (tokens - 1))

    async def shop(session: aiohttp.ClientSession, shopper: int, started: float) -> None:
        await ask(session, shopper, chance.randint(2, round(mean)))  # Puts the chats out of step.
        while (sent := time.perf_counter() - started) < SECONDS:
            reply = await ask(session, shopper, round(chance.uniform(0.5, 1.5) * mean))
            if sent > _SETTLING_SECONDS and time.perf_counter() - started < SECONDS:
                timed.append(reply)

    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session:
        await asyncio.gather(*(ask(session, shopper, 2) for shopper in range(chats)))
        await asyncio.gather(*(shop(session, shopper, time.perf_counter()) for shopper in range(chats)))
    return Timed(*map(statistics.mean, zip(*(vars(each).values() for each in timed), strict=True)))


def serve(config: Config, card: tuple[str, Gpu], model: Path, adapter: Path, loads: Sequence[int]) -> None:
    """The configuration's limits, in as much of this card's memory as its own GPU would give."""
    planned, limits = configured_engine(config), size(config)
    share = min(1, planned.gpu.memory_gib / card[1].memory_gib) * planned.gpu_memory_utilization
    planned = replace(
        planned,
        gpu_name=card[0],
        gpu=card[1],
        gpu_memory_utilization=share,
        max_num_seqs=limits.max_num_seqs,
        max_num_batched_tokens=planned.token_budget,
    )
    workload, started = replace(configured_workload(config, planned), think_s=0), time.monotonic()
    flags = ["--gpu-memory-utilization", f"{share:.4f}"]
    rows = []
    with engines.engine(config, model, dict.fromkeys(config.genres, adapter), flags) as running:
        logged = re.search(r"KV cache size: ([\d,]+) tokens", running.log.read_text())
        print(
            f"\nSpeculation: {config.engine.speculation}. Started in {time.monotonic() - started:.0f} s with "
            f"{logged and logged[1]} KV tokens, and the plan has {planned.kv_tokens:,}. {workload}"
        )
        for temperature in (config.sampling.temperature, 0):
            sampling = config.sampling.model_copy(update={"temperature": temperature})
            asking = config.model_copy(update={"sampling": sampling})
            for chats in loads:
                before = running.drafts()
                timed = asyncio.run(load(running.url, asking, workload, chats))
                kept, execution = running.drafts().acceptance_since(before) or 0, configured_execution(asking)
                execution = replace(execution, acceptance=chance_of_keeping(kept, config.engine.drafts))
                speed = predict(planned, workload, chats, execution)
                times = (timed.tpot_ms, speed.tpot_ms, timed.ttft_ms, speed.ttft_ms)
                rows.append((str(temperature), str(chats), f"{kept:.0%}", *(f"{ms:.1f}" for ms in times)))
    header = ("temperature", "chats", "drafts kept", "TPOT ms", "planned", "TTFT ms", "planned")
    print(table(rows, header, right=range(len(header))), flush=True)
