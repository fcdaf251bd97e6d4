"""A faster LoRA path for vLLM on the CPU: `--worker-cls cpu_lora.Worker`.

vLLM's own path copies an adapter's weights, padded to the highest rank allowed, once for every token and
layer. Here the loaded adapters of a layer are cut to their real ranks and joined into one pair of
matrices. A batch takes two products, and between them each token keeps only its own adapter's columns.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import cpu_caching
import cpu_int4
import cpu_sampling
import torch
from vllm.lora.model_manager import LoRAModelManager
from vllm.lora.punica_wrapper.punica_cpu import PunicaWrapperCPU
from vllm.platforms.cpu import CpuPlatform
from vllm.v1.worker.cpu_model_runner import CPUModelRunner
from vllm.v1.worker.cpu_worker import CPUWorker


class Joined(NamedTuple):
    down: torch.Tensor
    """Inputs by columns."""
    up: torch.Tensor
    """Columns by outputs."""
    owners: tuple[int, ...]
    """The slot that each column belongs to."""


def join(a_stacks: Sequence[torch.Tensor], b_stacks: Sequence[torch.Tensor]) -> Joined | None:
    """A fused layer has one stack for each of its parts. None if no loaded adapter changes the layer."""
    downs, ups, owners = [], [], []
    for a_stack, b_stack in zip(a_stacks, b_stacks, strict=True):
        a, b = a_stack[:, 0], b_stack[:, 0].transpose(1, 2)  # Both are slots by ranks by width.
        used = a.any(dim=2)
        downs.append(a[used])
        ups.append(b[used])
        owners += used.nonzero()[:, 0].tolist()
    if not owners:
        return None
    return Joined(torch.cat(downs).T.contiguous(), torch.block_diag(*ups), tuple(owners))


class JoinedLoRA(PunicaWrapperCPU):  # type: ignore[misc]
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.layers: dict[int, Joined | None] = {}
        self._foreign: dict[tuple[bool, tuple[int, ...]], torch.Tensor] = {}
        self._only_base = True

    def update_metadata(self, mapping: Any, *args: Any, **kwargs: Any) -> None:
        super().update_metadata(mapping, *args, **kwargs)
        self._foreign.clear()
        self._only_base = not any(mapping.index_mapping) and not any(mapping.prompt_mapping)

    def add_lora_linear(
        self,
        y: torch.Tensor,
        x: torch.Tensor,
        lora_a_stacked: tuple[torch.Tensor, ...],
        lora_b_stacked: tuple[torch.Tensor, ...],
        scale: float,
        *_: Any,
        **__: Any,
    ) -> None:
        self._add(y, x, lora_a_stacked, lora_b_stacked, scale, logits=False)

    def add_lora_logits(
        self,
        y: torch.Tensor,
        x: torch.Tensor,
        lora_a_stacked: torch.Tensor,
        lora_b_stacked: torch.Tensor,
        scale: float,
        **_: Any,
    ) -> None:
        self._add(y, x, (lora_a_stacked,), (lora_b_stacked,), scale, logits=True)

    def add_lora_embedding(
        self, y: torch.Tensor, x: torch.Tensor, lora_b_stacked: torch.Tensor, *_: Any, **__: Any
    ) -> None:
        if x.any():
            slots = self.token_lora_indices
            for slot in slots[slots >= 0].unique():
                y[slots == slot] += x[slots == slot] @ lora_b_stacked[slot, 0].T

    def _add(
        self,
        y: torch.Tensor,
        x: torch.Tensor,
        a_stacks: Sequence[torch.Tensor],
        b_stacks: Sequence[torch.Tensor],
        scale: float,
        *,
        logits: bool,
    ) -> None:
        if self._only_base:
            return
        key = id(a_stacks[0])
        if key not in self.layers:
            self.layers[key] = join(a_stacks, b_stacks)
        if (layer := self.layers[key]) is None:
            return
        if (foreign := self._foreign.get((logits, layer.owners))) is None:
            slots = self.sampler_indices if logits else self.token_lora_indices
            foreign = self._foreign[logits, layer.owners] = slots[:, None] != torch.tensor(layer.owners)
        # Filled, not multiplied by zero, so that one adapter's overflow stays out of the others' tokens.
        hidden = torch.mm(x, layer.down).masked_fill_(foreign, 0)
        if logits:
            y.add_(torch.mm(hidden, layer.up[:, : y.shape[1]]), alpha=scale)
        else:
            y.addmm_(hidden, layer.up, alpha=scale)


class Worker(CPUWorker):  # type: ignore[misc]
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        CpuPlatform.get_punica_wrapper = classmethod(lambda _: f"{__name__}.{JoinedLoRA.__name__}")
        LoRAModelManager.activate_adapter = _activate_and_rejoin
        CPUModelRunner._bookkeeping_sync = _keep_books_without_rewinding
        cpu_caching.install()
        cpu_int4.install()
        cpu_sampling.install()
        super().__init__(*args, **kwargs)


_activate = LoRAModelManager.activate_adapter


def _activate_and_rejoin(manager: Any, lora_id: int) -> bool:
    """This is the one place where vLLM writes weights into a slot."""
    changed: bool = _activate(manager, lora_id)
    if changed:
        for wrapper in manager.punica_wrapper_mapping.values():
            wrapper.layers.clear()
    return changed


_keep_books = CPUModelRunner._bookkeeping_sync


def _keep_books_without_rewinding(runner: Any, *args: Any, **kwargs: Any) -> Any:
    """vLLM rewinds a seeded request's generator after a partial prefill. On the CPU that ends the engine."""
    batch = runner.input_batch
    generators, batch.generators = batch.generators, {}
    try:
        return _keep_books(runner, *args, **kwargs)
    finally:
        batch.generators = generators
