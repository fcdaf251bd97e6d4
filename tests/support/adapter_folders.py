"""PEFT folders written without torch, in the layout that tests/adapters/test_real_peft.py pins."""

import json

import numpy as np

TINY = {
    "model_type": "qwen2",
    "hidden_size": 32,
    "intermediate_size": 48,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "vocab_size": 100,
}
ATTENTION = ("q_proj", "v_proj")
ALL_LINEAR = ("q_proj", "k_proj", "v_proj", "o_proj", "gate_proj", "up_proj", "down_proj")


def lora_tensors(base=TINY, *, seed=0, rank=8, modules=ATTENTION, scale=0.02):
    hidden, inner, heads = base["hidden_size"], base["intermediate_size"], base["num_attention_heads"]
    head = base.get("head_dim") or hidden // heads
    query, key_value = heads * head, base.get("num_key_value_heads", heads) * head
    widths = {
        "self_attn.q_proj": (hidden, query),
        "self_attn.k_proj": (hidden, key_value),
        "self_attn.v_proj": (hidden, key_value),
        "self_attn.o_proj": (query, hidden),
        "mlp.gate_proj": (hidden, inner),
        "mlp.up_proj": (hidden, inner),
        "mlp.down_proj": (inner, hidden),
    }
    random, tensors = np.random.default_rng(seed), {}
    for layer in range(base["num_hidden_layers"]):
        for module, (inputs, outputs) in widths.items():
            if module.partition(".")[2] in modules:
                name = f"base_model.model.model.layers.{layer}.{module}"
                tensors[f"{name}.lora_A.weight"] = random.standard_normal((rank, inputs), np.float32) * scale
                tensors[f"{name}.lora_B.weight"] = random.standard_normal((outputs, rank), np.float32) * scale
    return tensors


def write_tensors(path, tensors, dtype="F32"):
    def encoded(values):
        if dtype == "BF16":
            return (values.astype("<f4").view("<u4") >> 16).astype("<u2").tobytes()
        return values.astype({"F16": "<f2", "F32": "<f4", "F64": "<f8"}[dtype]).tobytes()

    width = {"F32": 4, "F64": 8}.get(dtype, 2)
    header, offset = {"__metadata__": {"format": "pt"}}, 0
    for name, values in tensors.items():
        end = offset + values.size * width
        header[name] = {"dtype": dtype, "shape": values.shape, "data_offsets": [offset, end]}
        offset = end
    raw = json.dumps(header).encode()
    raw += b" " * (-len(raw) % 8)
    with path.open("wb") as file:
        file.write(len(raw).to_bytes(8, "little") + raw)
        for values in tensors.values():
            file.write(encoded(values))


def write_adapter(
    folder, base=TINY, *, seed=0, rank=8, modules=ATTENTION, scale=0.02, dtype="F32", tensors=None, **config
):
    """`base` is a model's config.json as a dict. Other keywords go into adapter_config.json."""
    folder.mkdir(parents=True, exist_ok=True)
    settings = {
        "peft_type": "LORA",
        "task_type": "CAUSAL_LM",
        "base_model_name_or_path": "/training/base",
        "r": rank,
        "lora_alpha": 2 * rank,
        "target_modules": list(modules),
        "bias": "none",
        "modules_to_save": None,
        **config,
    }
    (folder / "adapter_config.json").write_text(json.dumps(settings))
    if tensors is None:
        tensors = lora_tensors(base, seed=seed, rank=rank, modules=modules, scale=scale)
    write_tensors(folder / "adapter_model.safetensors", tensors, dtype)
    return folder
