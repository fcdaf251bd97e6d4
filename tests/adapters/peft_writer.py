"""Runs in the engine's environment: save adapters with real PEFT, and ask vLLM's own loader about each."""

import json
import sys
from pathlib import Path
from types import SimpleNamespace

import peft
import torch
from transformers import AutoConfig, AutoModelForCausalLM
from vllm.lora.lora_model import LoRAModel
from vllm.lora.peft_helper import PEFTHelper

SIZES = {
    "hidden_size": 32,
    "intermediate_size": 48,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "vocab_size": 100,
    "pad_token_id": 0,
}
PROJECTIONS = {f"{name}_proj" for name in ("q", "k", "v", "o", "gate", "up", "down", "qkv", "gate_up")}


def save(folder, model_type="qwen2", dtype="float32", trained=True, pickled=False, sizes=None, **options):
    config = AutoConfig.for_model(model_type, **SIZES, **(sizes or {}))
    config.save_pretrained(folder / "base")
    lora = peft.LoraConfig(**{"task_type": "CAUSAL_LM", "target_modules": "all-linear", **options})
    model = peft.get_peft_model(AutoModelForCausalLM.from_config(config), lora)
    for weight in model.parameters():
        if weight.requires_grad and trained:
            torch.nn.init.normal_(weight, std=0.02)
    model.to(getattr(torch, dtype)).save_pretrained(folder, safe_serialization=not pickled)
    return model


def vllm_loads(folder, model_type):
    from vllm.model_executor.models import ModelRegistry

    name = {"qwen2": "Qwen2", "qwen3": "Qwen3", "llama": "Llama", "mistral": "Mistral", "phi3": "Phi3"}
    served = ModelRegistry._try_load_model_cls(f"{name[model_type]}ForCausalLM")
    try:
        helper = PEFTHelper.from_local_dir(str(folder), 4096)
        helper.validate_legal(SimpleNamespace(max_lora_rank=64))
        modules = PROJECTIONS | set(getattr(served, "embedding_modules", ()))
        LoRAModel.from_local_checkpoint(str(folder), modules, helper, device="cpu", model_vocab_size=100)
    except ValueError:
        return False
    return True


if __name__ == "__main__":
    out, cases = Path(sys.argv[1]), json.loads(sys.argv[2])
    torch.manual_seed(0)
    for case, options in cases.items():
        save(out / case, **options)
        loads = vllm_loads(out / case, options.get("model_type", "qwen2"))
        (out / case / "vllm_loads.json").write_text(json.dumps(loads))
