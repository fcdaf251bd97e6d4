"""The dimensions of a model, in the form of a Hugging Face `config.json`, without the network."""

from pathlib import Path
from typing import IO, Any, NamedTuple

from mangaassist.config.paths import project_root
from mangaassist.errors import InputError
from mangaassist.files.bounded import parse_json_object, read_json_object

MAX_BYTES = 1024 * 1024
_ADVICE = "Give the config.json that was published with the model."


class _Row(NamedTuple):
    model_type: str
    hidden_size: int
    intermediate_size: int
    num_hidden_layers: int
    num_attention_heads: int
    num_key_value_heads: int
    vocab_size: int
    max_position_embeddings: int
    tie_word_embeddings: bool = False


BUNDLED = {
    "Qwen/Qwen2.5-7B-Instruct": _Row("qwen2", 3584, 18944, 28, 28, 4, 152064, 32768),
    "Qwen/Qwen2-7B-Instruct": _Row("qwen2", 3584, 18944, 28, 28, 4, 152064, 32768),
    "Qwen/Qwen3-8B": _Row("qwen3", 4096, 12288, 36, 32, 8, 151936, 40960),
    "Qwen/Qwen3-14B": _Row("qwen3", 5120, 17408, 40, 40, 8, 151936, 40960),
    "meta-llama/Llama-3.1-8B-Instruct": _Row("llama", 4096, 14336, 32, 32, 8, 128256, 131072),
    "meta-llama/Meta-Llama-3-8B-Instruct": _Row("llama", 4096, 14336, 32, 32, 8, 128256, 8192),
    "meta-llama/Llama-2-7b-chat-hf": _Row("llama", 4096, 11008, 32, 32, 32, 32000, 4096),
    "mistralai/Mistral-7B-Instruct-v0.3": _Row("mistral", 4096, 14336, 32, 32, 8, 32768, 32768),
    "mistralai/Mistral-7B-Instruct-v0.2": _Row("mistral", 4096, 14336, 32, 32, 8, 32000, 32768),
    "HuggingFaceTB/SmolLM2-135M-Instruct": _Row("llama", 576, 1536, 30, 9, 3, 49152, 8192, True),
    "HuggingFaceTB/SmolLM2-360M-Instruct": _Row("llama", 960, 2560, 32, 15, 5, 49152, 8192, True),
}


def model_dimensions(source: str | Path) -> dict[str, Any]:
    """`source` is a folder, a `config.json`, or a bundled model's id with or without its owner."""
    name = str(source)
    for path in (Path(name), project_root() / name):
        if name and _exists(path):
            return read_model_config(path)
    for model_id, row in BUNDLED.items():
        if _short(name) == _short(model_id) and _could_be_an_id(name):
            return {
                **row._asdict(),
                "architectures": [f"{row.model_type.capitalize()}ForCausalLM"],
                "head_dim": row.hidden_size // row.num_attention_heads,
                "torch_dtype": "bfloat16",
            }
    raise InputError(
        f"{name!r:.200} is neither a folder with a config.json nor a model whose dimensions are bundled. "
        f"Give such a folder, or one of: {', '.join(BUNDLED)}."
    )


def read_model_config(model: Path) -> dict[str, Any]:
    """`model` is a model's folder, or its `config.json`."""
    path = model if model.is_file() else model / "config.json"
    if not path.is_file():
        raise InputError(f"{path} does not exist. Give the folder that holds the model's config.json.")
    return read_json_object(path, MAX_BYTES, _ADVICE)


def parse_model_config(stream: IO[bytes], label: str) -> dict[str, Any]:
    return parse_json_object(stream.read(MAX_BYTES + 1), label, MAX_BYTES, _ADVICE)


def _exists(path: Path) -> bool:
    try:
        return path.exists()
    except OSError:  # Too long to be a path, for one.
        return False


def _could_be_an_id(name: str) -> bool:
    return name.count("/") <= 1 and not name.startswith((".", "/", "~"))


def _short(model_id: str) -> str:
    """A base model and its instruction-tuned twin have the same dimensions."""
    return model_id.rpartition("/")[2].lower().removeprefix("meta-").replace("-instruct", "")
