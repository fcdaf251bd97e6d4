"""The few constants that were fitted to published vLLM runs. `benchmarks/planner_accuracy.py` refits them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Calibration:
    logit_copies: float = 2.7
    """FP32 copies of a full batch's logits that are alive when vLLM measures its peak memory."""
    runtime_gib: float = 0.9
    """CUDA graphs, and what CUDA's libraries allocate."""
    bandwidth_efficiency: float = 0.82
    """The share of peak memory bandwidth that kernels reach."""
    compute_efficiency: float = 0.5
    """The share of peak FLOP/s that kernels reach."""
    layer_ms: float = 0.1
    """What a layer's small kernels and the gaps between them add to every step."""
