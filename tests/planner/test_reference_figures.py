"""Figures that can be worked by hand, for Llama 3.1 8B in BF16 on an H100."""

from dataclasses import replace

import pytest
from pytest import approx

from mangaassist.errors import ConfigError
from mangaassist.planner.blocks import cached_tokens
from mangaassist.planner.calibration import Calibration
from mangaassist.planner.engine import Memory
from mangaassist.planner.scheduler import Policy
from mangaassist.planner.steady import Workload
from mangaassist.planner.step import GRAPH_SIZES, Execution, Roofline, padded
from tests.support.planner_cases import engine, run

LLAMA = engine(gpu_memory_utilization=0.92)


def test_the_kv_pool_is_what_weights_and_activations_leave():
    assert LLAMA.memory.budget == approx(85.02e9 * 0.92, rel=1e-3)
    assert LLAMA.weights_bytes == approx(16.06e9, rel=1e-3)
    assert LLAMA.kv_bytes_per_token == 128 * 1024
    memory = Memory(85.02e9 * 0.92, LLAMA.weights_bytes, activations=3.0e9)
    assert memory.tokens(LLAMA.kv_bytes_per_token) == approx(451_355, abs=20)


def test_a_window_above_the_pool_is_refused():
    long = replace(LLAMA, shape=replace(LLAMA.shape, positions=2**20))
    replace(long, max_model_len=long.kv_tokens).check()
    with pytest.raises(ConfigError, match=f"lower max_model_len to {long.kv_tokens}"):
        replace(long, max_model_len=long.kv_tokens + 1).check()


def test_graph_padding_hides_under_the_weight_read():
    peak = Calibration(bandwidth_efficiency=1, compute_efficiency=1, tflops_per_watt=10)
    roofline = Roofline(replace(LLAMA, calibration=peak), Execution())
    assert (len(GRAPH_SIZES), max(GRAPH_SIZES), padded(257)) == (51, 512, 272)
    assert roofline.compute_ms(LLAMA.shape.parameters, padded(257) - 257) == approx(0.24, abs=0.005)
    assert roofline.read_ms(LLAMA.weights_bytes) == approx(4.79, abs=0.005)
    unpadded = Roofline(replace(LLAMA, calibration=peak), Execution(graphs=False))
    assert 0 < roofline.step(257, 0).ms - unpadded.step(257, 0).ms < 0.24


def test_a_fully_cached_prompt_recomputes_its_last_block():
    prompt = list(range(1200))
    assert cached_tokens([(None, prompt), (None, prompt)], 16) == [0, 1184]


@pytest.mark.parametrize(("block_size", "hit"), [(16, 288), (1, 300)], ids=["blocks", "radix"])
def test_prompts_that_diverge_at_token_300(block_size, hit):
    first, second = [7] * 300 + [1] * 200, [7] * 300 + [2] * 200
    assert cached_tokens([(None, first), (None, second)], block_size) == [0, hit]


def test_overlap_hides_the_cpu():
    assert Execution(cpu_ms=1.5, overlap=False).wall_ms(5.4) == approx(6.9)
    assert Execution(cpu_ms=1.5, overlap=True).wall_ms(5.4) == approx(5.4)


@pytest.mark.parametrize(("reserved", "held", "running"), [(2000, 4000, 177), (0, 2150, 329)])
def test_growing_replies_run_more_chats_than_reserving_them(reserved, held, running):
    pool = replace(LLAMA, pool_tokens=708_000)
    assert pool.sessions(held) == approx(running, rel=0.01)
    policy = Policy(reserve_tokens=reserved, prefix_caching=False)
    outcome = run(pool, Workload(2000, 300), policy=policy, concurrency=400, requests=1700, variation=0.1)
    assert outcome.mean_running == approx(running, rel=0.03)
    assert outcome.bottleneck == "kv_memory"


def test_what_adapters_add_to_a_step():
    roofline = Roofline(lora := replace(LLAMA, max_lora_rank=16, max_loras=8), Execution())
    assert lora.adapter_bytes == approx(84e6, rel=0.005)
    assert 8 * lora.adapter_bytes == approx(671e6, rel=0.001)
    assert 8 * lora.adapter_bytes / lora.weights_bytes == approx(0.042, abs=0.0005)
    extra = roofline.step(8, 0, adapters=8).read_ms - roofline.step(8, 0).read_ms
    assert extra == approx(roofline.read_ms(671e6), rel=0.001)


@pytest.mark.parametrize(
    ("model", "tokens", "slots", "sessions"),
    [
        ("Llama-3.1-8B", 5800, 0, (5, 18)),
        ("Llama-3.1-8B", 4096, 0, (7, 26)),
        ("Llama-2-7b-chat-hf", 2048, 0, (6, 15)),
        ("Qwen2.5-7B", 4096, 0, (19, 60)),
        ("Qwen2.5-7B", 4096, 6, (11, 52)),
    ],
)
def test_what_awq_does_for_an_a10g(model, tokens, slots, sessions):
    engines = (
        engine(model, "A10G", quantization=q, max_loras=slots, max_lora_rank=64) for q in ("none", "awq")
    )
    assert tuple(each.sessions(tokens) for each in engines) == sessions
