"""Tokens relayed per CPU-second beside three alternatives, gateway messages per reply, and 1,000 streams."""

import argparse
import gc
import sys
import tempfile
from collections import Counter
from itertools import accumulate
from pathlib import Path

import numpy as np
import uvloop

from benchmarks.relaying import relays
from benchmarks.relaying.load import Load, running_relay
from benchmarks.relaying.wire import TOKEN, Wire, serving_wire
from mangaassist.local.processes import Service

PER_SECOND = 50


async def compare(services: list[Service], wire: Wire, folder: Path, streams: int, tokens: int) -> None:
    """The first of the services is ours."""
    print(f"\n{streams} streams of {tokens} tokens at {PER_SECOND} a second")
    print(f"{'relay':<14}{'tokens/CPU-s':>14}{'ours is':>9}{'whole':>7}{'seconds':>9}{'MB':>6}")
    ours = 0.0
    for service in services:
        async with running_relay(service, wire, folder) as relay:
            load = await relay.load(streams, tokens, PER_SECOND, ramp_seconds=streams / 50)
        rate = load.tokens / load.cpu_seconds
        ours = ours or rate
        print(
            f"{service.name:<14}{rate:>14,.0f}{ours / rate:>8.2f}x{load.whole:>7}{load.seconds:>9.1f}"
            f"{load.peak_megabytes:>6.0f}"
        )


async def batching(variables: dict[str, str], wire: Wire, folder: Path, streams: int) -> None:
    print(f"\nGateway messages, with ack and done, and each token's wait; {streams} streams")
    print(
        f"{'tokens':<8}{'messages':>9}{'fewer':>8}{'first token ms, p50 max':>26}{'others ms, p99 max':>21}"
    )
    async with running_relay(relays.orchestrator(variables, wire), wire, folder) as relay:
        for tokens in (100, 250, 500):
            load = await relay.load(streams, tokens, PER_SECOND, ramp_seconds=2)
            messages = np.mean([len(wire.frames[name]) for name in load.names])
            waits = [_waits(wire, name) for name in load.names]
            first, others = [each[0] for each in waits], [wait for each in waits for wait in each[1:]]
            print(
                f"{tokens:<8}{messages:>9.1f}{tokens / messages:>7.2f}x"
                f"{np.median(first):>19.1f}{max(first):>7.1f}"
                f"{np.percentile(others, 99):>14.1f}{max(others):>7.1f}"
            )


def _waits(wire: Wire, name: str) -> list[float]:
    """For each frame, the milliseconds from its oldest token's leaving the engine to its arrival."""
    frames = [(at, frame["content"].count(TOKEN)) for at, frame in wire.frames[name] if "content" in frame]
    starts = accumulate((count for _, count in frames), initial=0)
    return [(at - wire.written[name][start]) * 1000 for (at, _), start in zip(frames, starts, strict=False)]


async def crowd(variables: dict[str, str], wire: Wire, folder: Path, streams: int, rate: float) -> None:
    print(f"\nOne orchestrator, replies of 60 s at {rate:g} tokens a second, arriving over 40 s")
    print(
        f"{'streams':<9}{'at once':>8}{'errors':>8}{'MB':>6}{'µs/token':>10}{'ratio':>7}{'tokens/frame':>14}"
    )
    loads: list[Load] = []
    for count in (streams // 10, streams):
        async with running_relay(relays.orchestrator(variables, wire), wire, folder) as relay:
            loads.append(load := await relay.load(count, round(60 * rate), rate, ramp_seconds=40))
        cost, base = (each.cpu_seconds / each.tokens * 1e6 for each in (load, loads[0]))
        frames = sum(len(wire.frames[name]) - 2 for name in load.names)
        print(
            f"{count:<9}{wire.most_streaming:>8}{count - load.whole:>8}{load.peak_megabytes:>6.0f}"
            f"{cost:>10.0f}{cost / base:>6.2f}x{load.tokens / frames:>14.1f}"
        )
        endings = (wire.frames[name][-1][1] for name in load.names)
        for message, times in Counter(each["message"] for each in endings if "code" in each).items():
            print(f"  {times} × {message}")
    if loads[-1].whole < streams:
        sys.exit("Not every stream arrived whole.")


async def main(args: argparse.Namespace, variables: dict[str, str], folder: Path) -> None:
    gc.disable()  # This process is the wire, and its pauses would be counted as a relay's delay.
    async with serving_wire() as wire:
        if args.only in (None, "compare"):
            rivals = [relays.plain(variables, wire), relays.litellm(wire, folder), relays.vllm_router(wire)]
            await compare(
                [relays.orchestrator(variables, wire), *rivals], wire, folder, args.streams, args.tokens
            )
        if args.only in (None, "clients"):
            clients = [
                start(variables, wire) for start in (relays.orchestrator, relays.on_awscrt, relays.plain)
            ]
            await compare(clients, wire, folder, args.streams, args.tokens)
        if args.only in (None, "batching"):
            await batching(variables, wire, folder, args.streams // 10)
        if args.only in (None, "crowd"):
            await crowd(variables, wire, folder, args.streams * 5, args.crowd_rate)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--streams", type=int, default=200)
    parser.add_argument("--tokens", type=int, default=400)
    parser.add_argument("--crowd-rate", type=float, default=20, help="tokens a second in the largest run")
    parser.add_argument("--only", choices=("compare", "clients", "batching", "crowd"))
    arguments = parser.parse_args()
    with relays.orchestrator_variables() as found, tempfile.TemporaryDirectory() as logs:
        uvloop.run(main(arguments, found, Path(logs)))
