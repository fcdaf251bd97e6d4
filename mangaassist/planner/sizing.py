"""The limits of a deployment, derived in one place from its configuration."""

import math
from dataclasses import dataclass

from mangaassist.config.environment import Config
from mangaassist.config.serving import WorkloadConfig
from mangaassist.errors import ConfigError
from mangaassist.planner.engine import Engine
from mangaassist.planner.scenario import configured_engine, configured_execution, configured_workload
from mangaassist.planner.steady import Workload, most_chats, predict
from mangaassist.planner.step import Execution

CPU_BATCH = 16
CPU_TOKEN_BUDGET = 2048
SCALING_SHARE = 0.6
"""The rest absorbs growth during the minutes that a new instance takes to start."""
TOLERATED_SLOWDOWN = 1.5
"""On a GPU that misses a target even for one chat, admit as many as make it this much slower."""
HIGHEST_ROUTING_THRESHOLD = 1024


@dataclass(frozen=True)
class Limits:
    max_num_seqs: int
    slots_per_instance: int
    routing_threshold: int
    scaling_target: float


@dataclass(frozen=True)
class Sizing(Limits):
    engine_flags: tuple[str, ...]
    """vLLM's arguments, one word each, without the model, its served name and the address."""


def size(config: Config) -> Sizing:
    """A key that is set wins over the derived value. Raises ConfigError if the engine would not start."""
    if config.engine.device == "cpu":
        batch = config.engine.max_num_seqs or CPU_BATCH
        budget = config.engine.max_num_batched_tokens or max(CPU_TOKEN_BUDGET, batch)
        limits = _limits(config, batch, max(batch, CPU_BATCH))
    else:
        engine = configured_engine(config)
        _check_workload(config)
        try:
            engine.check()
        except ConfigError as error:
            raise ConfigError(f"config/{config.name}.yaml: engine: {error}") from None
        workload, budget = configured_workload(config, engine), engine.token_budget
        limits = gpu_limits(config, engine, workload, configured_execution(config), config.endpoint.workload)
    return Sizing(**vars(limits), engine_flags=_flags(config, limits.max_num_seqs, budget))


def gpu_limits(
    config: Config, engine: Engine, workload: Workload, execution: Execution, targets: WorkloadConfig
) -> Limits:
    """Memory sets the batch, and the latency targets set admission."""
    batch = engine.max_num_seqs or max(1, min(engine.batch_limit, engine.sessions(workload.tokens)))
    alone = predict(engine, workload, 1, execution)
    tpot_ms, ttft_ms = targets.tpot_ms, targets.ttft_ms
    if alone.tpot_ms > tpot_ms:
        tpot_ms = alone.tpot_ms * TOLERATED_SLOWDOWN
    if alone.ttft_ms > ttft_ms:
        ttft_ms = alone.ttft_ms * TOLERATED_SLOWDOWN
    slots = most_chats(engine, workload, execution, tpot_ms=tpot_ms, ttft_ms=ttft_ms)
    return _limits(config, batch, max(1, slots))


def _check_workload(config: Config) -> None:
    room = config.engine.max_model_len - config.sampling.max_tokens
    if (tokens := config.endpoint.workload.prompt_tokens) and tokens > room:
        raise ConfigError(
            f"config/{config.name}.yaml: endpoint.workload.prompt_tokens: {tokens} is more than the {room} "
            "that the window leaves beside a reply. Lower it, or raise engine.max_model_len."
        )


def _limits(config: Config, batch: int, slots: int) -> Limits:
    endpoint = config.endpoint
    slots = endpoint.slots_per_instance or slots
    # A move costs a whole prefill, so a conversation stays on its instance until that one is full.
    threshold = endpoint.routing_threshold or min(HIGHEST_ROUTING_THRESHOLD, slots)
    target = endpoint.scaling_target or math.floor(slots * SCALING_SHARE) or SCALING_SHARE
    if target >= slots:
        raise ConfigError(
            f"config/{config.name}.yaml: endpoint.scaling_target: {target:g} is not below the {slots} chats "
            "admitted per instance, so the fleet would never grow. Lower it, or remove the key."
        )
    return Limits(batch, slots, threshold, target)


def _flags(config: Config, batch: int, budget: int) -> tuple[str, ...]:
    engine = config.engine
    values: dict[str, object] = {
        "dtype": engine.dtype,
        "max-model-len": engine.max_model_len,
        "max-num-seqs": batch,
        "max-num-batched-tokens": budget,
        "max-loras": config.adapter_slots,
        "max-cpu-loras": engine.max_cpu_loras or config.adapter_slots,
        "max-lora-rank": engine.max_lora_rank,
    }
    switches = [
        "enable-lora",
        "enable-prefix-caching",
        "enable-chunked-prefill",
        "enable-prompt-tokens-details",
    ]
    if engine.device == "cpu":
        switches.append("enforce-eager")
    else:
        values["gpu-memory-utilization"] = engine.gpu_memory_utilization
    pairs = (word for name, value in values.items() for word in (f"--{name}", str(value)))
    return (*pairs, *(f"--{name}" for name in switches))
