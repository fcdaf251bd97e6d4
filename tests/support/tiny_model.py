"""A real two-layer Llama with random weights, written without torch."""

import json
from functools import cache

import numpy as np

from tests.support.adapter_folders import write_tensors
from tests.support.small_tokenizer import model_files

CONFIG = {
    "architectures": ["LlamaForCausalLM"],
    "model_type": "llama",
    "hidden_size": 128,
    "intermediate_size": 192,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 4,
    "vocab_size": 4096,
    "tie_word_embeddings": True,
    "torch_dtype": "bfloat16",
}
tokenizer_files = cache(model_files)


def write_model(folder, seed=0, **changes):
    config = CONFIG | changes
    hidden, inner = config["hidden_size"], config["intermediate_size"]
    random = np.random.default_rng(seed)
    shapes = {f"self_attn.{name}_proj": (hidden, hidden) for name in "qkvo"}
    shapes |= {
        "mlp.gate_proj": (inner, hidden),
        "mlp.up_proj": (inner, hidden),
        "mlp.down_proj": (hidden, inner),
    }
    tensors = {
        "model.embed_tokens.weight": random.normal(0, 0.1, (config["vocab_size"], hidden)),
        "model.norm.weight": np.ones(hidden),
    }
    for layer in range(config["num_hidden_layers"]):
        for name, shape in shapes.items():
            tensors[f"model.layers.{layer}.{name}.weight"] = random.normal(0, 0.05, shape)
        for name in ("input_layernorm", "post_attention_layernorm"):
            # Uneven channels, as in a trained model, give AWQ something to scale.
            tensors[f"model.layers.{layer}.{name}.weight"] = random.lognormal(-0.5, 1, hidden)
    folder.mkdir(parents=True, exist_ok=True)
    write_tensors(folder / "model.safetensors", tensors, "BF16")
    (folder / "config.json").write_text(json.dumps(config))
    for name, content in tokenizer_files().items():
        (folder / name).write_bytes(content)
    return folder
