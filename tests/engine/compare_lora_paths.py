"""Run by the engine's Python: our CPU LoRA path against vLLM's own, on mixed ranks in one batch."""

import torch
from cpu_lora import JoinedLoRA
from vllm.lora.layers import LoRAMapping
from vllm.lora.punica_wrapper.punica_cpu import PunicaWrapperCPU

torch.manual_seed(0)
RANKS, PADDED, INPUTS = (8, 3, 16, 0), 16, 24
TOKENS, SAMPLED = (1, 1, 1, 0, 3, 2, 2, 0, 1), (1, 0, 3, 2)


def stacks(outputs):
    a, b = torch.zeros(len(RANKS), 1, PADDED, INPUTS), torch.zeros(len(RANKS), 1, outputs, PADDED)
    for slot, rank in enumerate(RANKS):
        a[slot, 0, :rank].normal_()
        b[slot, 0, :, :rank].normal_()
    return a, b


def results(kind, prefill, x):
    wrapper = kind(32, 32, "cpu")
    wrapper.update_metadata(LoRAMapping(TOKENS, SAMPLED, prefill), [1, 2, 3, None], len(RANKS) + 1, 50)
    linear, logits, embedded = torch.ones(len(TOKENS), 30), torch.ones(len(SAMPLED), 50), torch.ones(9, 50)
    wrapper.add_lora_linear(linear, x, *zip(*fused, strict=True), 0.5, (20, 5, 5))
    wrapper.add_lora_logits(logits, x[: len(SAMPLED)], *head, 1.0)
    wrapper.add_lora_embedding(embedded, x[:, :PADDED], head[1])
    return linear, logits, embedded


fused, head, inputs = [stacks(width) for width in (20, 5, 5)], stacks(50), torch.randn(len(TOKENS), INPUTS)
for prefill in (False, True):
    expected = results(PunicaWrapperCPU, prefill, inputs)
    torch.testing.assert_close(results(JoinedLoRA, prefill, inputs), expected, atol=1e-4, rtol=1e-5)

# One adapter's overflow stays in its own tokens.
fused[0][0][1, 0, :3] = 3e38
others = torch.tensor(TOKENS) != 2
overflowed = results(JoinedLoRA, True, inputs)[0]
assert not overflowed[~others].isfinite().all()
torch.testing.assert_close(overflowed[others], expected[0][others], atol=1e-4, rtol=1e-5)
