"""Run AWQ with one library or the other. Each saves its weights and returns their `quantization_config`."""

from pathlib import Path
from typing import Any

import torch

from mangaassist.model.folder import read_json
from mangaassist.release.jobs.entry import has_bfloat16

BITS = 4


def llm_compressor(source: Path, output: Path, samples: list[list[int]], group_size: int) -> dict[str, Any]:
    from datasets import Dataset
    from llmcompressor import oneshot
    from llmcompressor.core import reset_session
    from llmcompressor.modifiers.quantization import QuantizationModifier
    from llmcompressor.modifiers.transform.awq import AWQModifier
    from llmcompressor.pipelines.cache import IntermediatesCache
    from transformers import AutoModelForCausalLM, AutoTokenizer

    if not torch.cuda.is_available():
        # It pins its cached activations whether or not there is a GPU to pin them for.
        IntermediatesCache.pin_memory = lambda *_, **__: None
    weights = {"num_bits": BITS, "type": "int", "symmetric": False, "strategy": "group"}
    scheme = {"targets": ["Linear"], "weights": weights | {"group_size": group_size}}
    model = AutoModelForCausalLM.from_pretrained(source, dtype="auto")
    stored = model.dtype
    if not (torch.cuda.is_available() or has_bfloat16()):
        model.float()
    oneshot(
        model=model,
        processor=AutoTokenizer.from_pretrained(source),
        dataset=Dataset.from_list([{"input_ids": ids, "attention_mask": [1] * len(ids)} for ids in samples]),
        recipe=[AWQModifier(), QuantizationModifier(config_groups={"group_0": scheme}, ignore=["lm_head"])],
        num_calibration_samples=len(samples),
        max_seq_length=len(samples[0]),
        shuffle_calibration_samples=False,
    )
    model.to(stored).save_pretrained(output, save_compressed=True, max_shard_size="4GB")
    reset_session()  # It would keep the model, and the gate needs that memory.
    return dict(read_json(output / "config.json")["quantization_config"])


def autoawq(source: Path, output: Path, samples: list[list[int]], group_size: int) -> dict[str, Any]:
    from awq import AutoAWQForCausalLM
    from transformers import AutoTokenizer

    # CPUs have no fast 16-bit floats. On a GPU, the library moves one block at a time.
    dtype = torch.float16 if torch.cuda.is_available() else torch.float32
    model = AutoAWQForCausalLM.from_pretrained(
        str(source), torch_dtype=dtype, device_map=None, trust_remote_code=False
    )
    model.quantize(
        AutoTokenizer.from_pretrained(source),
        quant_config={"w_bit": BITS, "q_group_size": group_size, "zero_point": True, "version": "GEMM"},
        calib_data=samples,
        max_calib_samples=len(samples),
        max_calib_seq_len=len(samples[0]),
        n_parallel_calib_samples=8,
    )
    model.model.half()
    model.save_quantized(str(output), shard_size="4GB")
    return dict(read_json(output / "config.json")["quantization_config"])


BACKENDS = {"llm-compressor": llm_compressor, "autoawq": autoawq}
