"""The baseline, run by the engine's Python: Transformers with PEFT. It reads a job and prints JSON.

Each reply is held to the length that vLLM gave, so both sides do the same work. A shopper sends the next
message on getting a reply, and a turn's latency includes its wait in the queue.
"""

import json
import os
import sys
import time
from pathlib import Path
from typing import Any

import peft
import torch
from transformers import AutoModelForCausalLM, LogitsProcessor, LogitsProcessorList

Request = dict[str, Any]


class Clock(LogitsProcessor):  # type: ignore[misc]
    """Notes when each token is made, so that a short reply is not charged for its batch's longest."""

    def __init__(self) -> None:
        self.times: list[float] = []

    def __call__(self, _: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        self.times.append(time.perf_counter())
        return scores


def load(job: dict[str, Any], dtype: torch.dtype) -> Any:
    model = AutoModelForCausalLM.from_pretrained(job["model"], dtype=dtype, attn_implementation="sdpa")
    (first, folder), *others = job["adapters"].items()
    model = peft.PeftModel.from_pretrained(model, folder, first, autocast_adapter_dtype=False)
    for name, folder in others:
        model.load_adapter(folder, name, autocast_adapter_dtype=False)
    return model.eval()


@torch.inference_mode()  # type: ignore[untyped-decorator]
def generate(model: Any, batch: list[Request], temperature: float) -> list[float]:
    """Return when each reply ended."""
    width, longest = max(len(each["prompt"]) for each in batch), max(each["tokens"] for each in batch)
    padded = torch.tensor([[-1] * (width - len(each["prompt"])) + each["prompt"] for each in batch])
    adapters = [each["adapter"] for each in batch]
    if len(batch) == 1 and model.active_adapter != adapters[0]:
        model.set_adapter(adapters[0], inference_mode=True)
    clock = Clock()
    model.generate(
        input_ids=padded.clamp(min=0),
        attention_mask=(padded >= 0).long(),
        min_new_tokens=longest,
        max_new_tokens=longest,
        do_sample=temperature > 0,
        temperature=temperature,
        logits_processor=LogitsProcessorList([clock]),
        **({"adapter_names": adapters} if len(batch) > 1 else {}),
    )
    return [clock.times[each["tokens"] - 1] for each in batch]


def batches(visits: list[list[Request]], size: int) -> list[list[tuple[int, Request]]]:
    queue = [(shopper, turn) for round_ in zip(*visits, strict=True) for shopper, turn in enumerate(round_)]
    return [queue[start : start + size] for start in range(0, len(queue), size)]


def best_settings(job: dict[str, Any], models: dict[str, Any], size: int) -> tuple[str, int]:
    """Try each number type and thread count on a sixth of a typical batch's work."""
    every = batches(job["visits"], size)
    sample = [
        each | {"prompt": each["prompt"][: len(each["prompt"]) // 6], "tokens": each["tokens"] // 6 + 1}
        for _, each in every[len(every) // 2]
    ]
    cores, seconds = len(os.sched_getaffinity(0)), {}
    for dtype, model in models.items():
        for threads in sorted({1, max(1, cores // 2), cores}):
            torch.set_num_threads(threads)
            generate(model, [each | {"tokens": 2} for each in sample], job["temperature"])
            started = time.perf_counter()
            generate(model, sample, job["temperature"])
            seconds[dtype, threads] = time.perf_counter() - started
    return min(seconds, key=seconds.__getitem__)


def serve(job: dict[str, Any], models: dict[str, Any], size: int) -> dict[str, Any]:
    dtype, threads = best_settings(job, models, size)
    torch.set_num_threads(threads)
    started = time.perf_counter()
    sent, latencies = [started] * len(job["visits"]), []
    for batch in batches(job["visits"], size):
        ends = generate(models[dtype], [turn for _, turn in batch], job["temperature"])
        for (shopper, _), ended in zip(batch, ends, strict=True):
            latencies.append(ended - sent[shopper])
            sent[shopper] = ended
    return {"seconds": max(sent) - started, "latencies": latencies, "settings": f"{dtype}, {threads} threads"}


def main(job: dict[str, Any]) -> None:
    models = {name: load(job, getattr(torch, name)) for name in ("float32", "bfloat16")}
    print(json.dumps([serve(job, models, size) for size in (1, len(job["visits"]))]))


if __name__ == "__main__":
    main(json.loads(Path(sys.argv[1]).read_text()))
