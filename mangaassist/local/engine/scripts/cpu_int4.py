"""Serve 4-bit weights on any CPU.

vLLM's CPU kernel for them takes only 16-bit activations, and its AVX2 build has none. Where it cannot run,
each layer is unpacked once, as it loads. The values are the same; only the saving in memory is lost.
"""

from typing import Any

import torch
from vllm.model_executor.kernels.linear.mixed_precision.cpu import CPUWNA16LinearKernel as Kernel
from vllm.model_executor.layers.quantization.utils.quant_utils import (
    unpack_quantized_values_into_int32 as unpack,
)

_prepare, _apply = Kernel._process_gptq_weights_w4a16, Kernel.apply_weights


def install() -> None:
    Kernel._process_gptq_weights_w4a16 = _prepare_or_unpack
    Kernel.apply_weights = _apply_either


def _prepare_or_unpack(kernel: Any, layer: Any) -> None:
    """By now vLLM has brought either checkpoint format into one layout: inputs by outputs."""
    if kernel.config.act_type != torch.float32 and hasattr(torch.ops._C, "cpu_gemm_wna16"):
        _prepare(kernel, layer)
        return
    words, scales, zeros = kernel._get_weight_params(layer)
    kind = kernel.config.weight_type
    groups = unpack(words, kind, 0).reshape(len(scales), -1, scales.shape[1])
    offsets = kind.bias if zeros is None else unpack(zeros, kind, 1).unsqueeze(1)
    layer.unpacked = ((groups - offsets) * scales.unsqueeze(1)).flatten(0, 1).T.contiguous()


def _apply_either(kernel: Any, layer: Any, x: torch.Tensor, bias: torch.Tensor | None = None) -> torch.Tensor:
    if hasattr(layer, "unpacked"):
        return torch.nn.functional.linear(x, layer.unpacked, bias)
    return _apply(kernel, layer, x, bias)
