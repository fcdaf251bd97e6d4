from dataclasses import replace
from random import Random
from statistics import fmean

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from mangaassist.planner.blocks import block_hashes, cached_tokens
from mangaassist.planner.scheduler import Chat, Policy, Scheduler, Usage
from mangaassist.planner.simulator import Fleet
from mangaassist.planner.steady import Workload, predict
from mangaassist.planner.step import Execution
from mangaassist.planner.traffic import Spike
from tests.support.planner_cases import engine, run

A10G = engine("Qwen2.5-7B", "A10G", quantization="awq", max_loras=4)
CHAT = Workload(1500, 60, cached_share=0.8, adapter_mix=(0.25,) * 4)


def test_the_cache_is_per_adapter_chained_and_evicts_tails_first():
    a, b = list(range(65)), list(range(100, 165))
    assert cached_tokens([("x", a), ("y", a), ("x", a)]) == [0, 0, 64]
    assert cached_tokens([("x", a), ("x", [999, *a[1:]])]) == [0, 0]
    assert cached_tokens([("x", a), ("x", b), ("x", a)], pool_tokens=96) == [0, 0, 32]
    assert cached_tokens([("x", a), ("x", a + b)], replies=[b[:32]]) == [0, 96]


def test_the_seed_alone_decides_the_outcome():
    first, again, other = (run(A10G, CHAT, rate=3, seed=seed) for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize(("workload", "chats"), [(CHAT, 1), (CHAT, 16), (Workload(3000, 20), 24)])
def test_the_simulation_agrees_with_the_closed_form(workload, chats):
    speed = predict(A10G, workload, chats, Execution())
    outcome = run(A10G, workload, concurrency=chats, requests=200)
    assert fmean(outcome.tpot_ms) == approx(speed.tpot_ms, rel=0.15)
    assert outcome.output_tokens_per_s == approx(speed.output_tokens_per_s, rel=0.1)
    assert outcome.cached_share == approx(workload.cached_share, abs=0.04)
    assert outcome.bottleneck == speed.bottleneck


def test_both_methods_slow_down_when_waiting_conversations_are_evicted():
    small, roomy = (replace(A10G, pool_tokens=tokens) for tokens in (25_000, 10**6))
    speed, outcome = predict(small, CHAT, 8, Execution()), run(small, CHAT, concurrency=8, requests=200)
    assert speed.bottleneck == "kv_memory"
    assert speed.output_tokens_per_s < 0.6 * predict(roomy, CHAT, 8, Execution()).output_tokens_per_s
    assert outcome.output_tokens_per_s == approx(speed.output_tokens_per_s, rel=0.2)


def test_continuous_batching_beats_static():
    continuous, static = (
        run(A10G, Workload(100, 100), concurrency=16, variation=0.8, policy=Policy(static_batching=each))
        for each in (False, True)
    )
    assert continuous.output_tokens_per_s > 1.5 * static.output_tokens_per_s
    assert static.bottleneck == "queue"


def test_chunking_bounds_the_longest_step():
    def longest(chunked):
        scheduler = Scheduler(
            engine(max_num_batched_tokens=256), Execution(), Policy(chunked_prefill=chunked), Random()
        )
        scheduler.waiting.append(Chat(None, [], prompt=4000, output=1))
        return scheduler.step(0, Usage())[0]

    assert longest(False) > 5 * longest(True)


def test_a_small_pool_evicts_and_then_preempts():
    roomy, tight, tiny = (
        run(engine(pool_tokens=tokens), Workload(1500, 200, 0.8), concurrency=8)
        for tokens in (10**6, 20_000, 8000)
    )
    assert roomy.evictions == roomy.preemptions == 0
    assert tight.evictions and tight.cached_share < roomy.cached_share - 0.1
    assert tiny.preemptions and tiny.bottleneck == "kv_memory"


def test_larger_blocks_waste_more():
    small, large = (run(engine(block_size=n), Workload(300, 100), concurrency=8) for n in (16, 256))
    assert small.wasted_page_share == approx(7.5 / 358, rel=0.2)
    assert large.wasted_page_share > 10 * small.wasted_page_share


def test_chats_queue_for_adapter_slots():
    enough, short = (run(engine(max_loras=n), CHAT, concurrency=16) for n in (4, 1))
    assert fmean(short.ttft_ms) > 3 * fmean(enough.ttft_ms)
    assert short.bottleneck == "queue"


def test_decoding_changes_the_time_per_token():
    def tpot(**execution):
        return fmean(
            run(engine(), Workload(50, 100), concurrency=4, execution=Execution(**execution)).tpot_ms
        )

    assert tpot(decoding="greedy") < tpot() < tpot(overlap=False)
    assert (
        tpot(decoding="speculative", acceptance=0) > tpot() > 2 * tpot(decoding="speculative", acceptance=0.8)
    )


def test_a_spike_is_refused_until_new_instances_have_started():
    def spike(startup_s):
        fleet = Fleet(1, 4, slots_per_instance=8, routing_threshold=7, scaling_target=4, startup_s=startup_s)
        return run(A10G, Workload(100, 60), fleet=fleet, rate=1, spike=Spike(12, 20, 60), requests=760)

    quick, slow = spike(0), spike(600)
    assert slow.refused > 2 * quick.refused
    assert quick.timeline[-1].instances > slow.timeline[-1].instances == 1
    assert max(sample.in_flight for sample in slow.timeline) <= 8
    assert slow.bottleneck == "queue"


@given(
    lengths=st.lists(
        st.tuples(st.integers(1, 60), st.integers(1, 40), st.integers(0, 2)), min_size=1, max_size=12
    ),
    policy=st.builds(Policy, st.booleans(), st.booleans(), st.booleans(), st.sampled_from([0, 20])),
    decoding=st.sampled_from(["greedy", "speculative"]),
    block_size=st.sampled_from([1, 4, 16]),
)
def test_every_chat_gets_its_tokens_and_every_block_comes_back(lengths, policy, decoding, block_size):
    small = engine(
        pool_tokens=112, max_model_len=100, max_loras=2, max_num_batched_tokens=16, block_size=block_size
    )
    scheduler, usage = Scheduler(small, Execution(decoding=decoding), policy, Random(0)), Usage()
    for prompt, output, adapter in lengths:
        hashes = block_hashes(adapter, range((prompt + output) // block_size))
        scheduler.waiting.append(Chat(adapter, hashes, prompt, output))
    now, finished = 0, []
    for _ in range(5000):
        now, done = scheduler.step(now, usage)
        finished += done
        assert scheduler.pool.free >= 0
        if len(finished) == len(lengths):
            break
    assert usage.output_tokens == sum(output for _, output, _ in lengths)
    assert all(0 < chat.first_token <= chat.finished for chat in finished)
    assert scheduler.pool.used == 0
