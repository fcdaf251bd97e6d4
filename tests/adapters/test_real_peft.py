"""The check against folders that real PEFT writes, and against vLLM's own opinion of them."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from safetensors.numpy import load_file

from mangaassist.adapters.checking.check import check
from mangaassist.adapters.checking.target import Target
from tests.support.adapter_folders import ALL_LINEAR, lora_tensors

pytestmark = [pytest.mark.engine, pytest.mark.slow, pytest.mark.timeout(1800)]

EMBEDDINGS = {"target_modules": ["q_proj", "embed_tokens", "lm_head"]}
SERVED = {
    "fp32": {},
    "bf16": {"dtype": "bfloat16"},
    "fp16": {"dtype": "float16"},
    "rslora": {"use_rslora": True, "r": 64},
    "patterns": {
        "rank_pattern": {"v_proj": 32, r"layers\.1\..*down_proj": 4},
        "alpha_pattern": {"o_proj": 3},
    },
    "regex": {"target_modules": r".*\.(q|v)_proj", "init_lora_weights": "gaussian", "task_type": None},
    "one-layer": {"target_modules": ["down_proj"], "layers_to_transform": [1]},
    "wide-heads": {"model_type": "qwen3", "sizes": {"head_dim": 16}},
    "mistral": {"model_type": "mistral"},
    "fused": {"model_type": "phi3"},
    "llama-embeddings": {"model_type": "llama", **EMBEDDINGS},
    "qwen3-embeddings": {"model_type": "qwen3", **EMBEDDINGS},
}
REFUSED_BY_BOTH = {
    "dora": {"use_dora": True},
    "bias": {"bias": "all"},
    "lora-bias": {"lora_bias": True, "target_modules": ["q_proj"]},
    "pissa": {"init_lora_weights": "pissa"},
    "olora": {"init_lora_weights": "olora"},
    "head": {"modules_to_save": ["lm_head"]},
    "tokens": {"trainable_token_indices": [1, 2]},
    "rank": {"rank_pattern": {"v_proj": 128}},
    "qwen2-embeddings": EMBEDDINGS,
    "mistral-embeddings": {"model_type": "mistral", **EMBEDDINGS},
}
REFUSED_BY_US = {"untrained": {"trained": False}, "pickled": {"pickled": True}}
CASES = SERVED | REFUSED_BY_BOTH | REFUSED_BY_US


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    from mangaassist.local.engine.install import install_engine

    out = tmp_path_factory.mktemp("peft")
    command = [install_engine(print), Path(__file__).with_name("peft_writer.py"), out, json.dumps(CASES)]
    subprocess.run(command, check=True, env=os.environ | {"HF_HUB_OFFLINE": "1", "PYTHONPATH": ""})
    return out


@pytest.mark.parametrize("case", CASES)
def test_the_check_agrees_with_vllm(saved, case):
    report = check(saved / case, Target.from_folder(saved / case / "base", max_rank=64, dtype="float16"))
    assert (report.ok, report.warnings) == (case in SERVED, []), report.problems
    assert json.loads((saved / case / "vllm_loads.json").read_text()) == (case not in REFUSED_BY_BOTH)


def test_the_other_tests_folders_have_pefts_layout(saved):
    real, ours = load_file(saved / "fp32" / "adapter_model.safetensors"), lora_tensors(modules=ALL_LINEAR)
    assert {name: real[name].shape for name in real} == {name: ours[name].shape for name in ours}
