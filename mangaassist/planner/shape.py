"""A dense decoder's dimensions, and the parameter counts that follow from them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from mangaassist.errors import InputError

ARCHITECTURES = {
    "llama": "LlamaForCausalLM",
    "mistral": "MistralForCausalLM",
    "qwen2": "Qwen2ForCausalLM",
    "qwen3": "Qwen3ForCausalLM",
}
# Keys that change what is stored or read per token, whatever `model_type` says.
_UNMODELLED = {
    "num_local_experts": "a mixture of experts",
    "num_experts": "a mixture of experts",
    "n_routed_experts": "a mixture of experts",
    "kv_lora_rank": "latent attention",
    "vision_config": "a vision encoder",
}
_LARGEST_DIMENSION = 2**24


@dataclass(frozen=True)
class Shape:
    hidden: int
    intermediate: int
    layers: int
    heads: int
    kv_heads: int
    head_dim: int
    vocabulary: int
    positions: int
    tied_embeddings: bool
    sliding_window: int | None = None
    quantized: bool = False
    """Whether the folder already holds 4-bit weights."""

    @property
    def projections(self) -> tuple[tuple[int, int], ...]:
        """Input and output widths of q, k, v, o, gate, up and down."""
        hidden, inner = self.hidden, self.intermediate
        query, kv = self.heads * self.head_dim, self.kv_heads * self.head_dim
        attention = (hidden, query), (hidden, kv), (hidden, kv), (query, hidden)
        return *attention, (hidden, inner), (hidden, inner), (inner, hidden)

    @property
    def projection_parameters(self) -> int:
        return self.layers * sum(inputs * outputs for inputs, outputs in self.projections)

    @property
    def head_parameters(self) -> int:
        return self.vocabulary * self.hidden

    @property
    def parameters(self) -> int:
        """Leaves out biases, which are under 0.01% of any model here."""
        norms = (2 * self.layers + 1) * self.hidden
        return self.projection_parameters + self.head_parameters * (1 if self.tied_embeddings else 2) + norms

    def adapter_parameters(self, rank: int) -> int:
        return self.layers * rank * sum(inputs + outputs for inputs, outputs in self.projections)


def read_shape(config: Mapping[str, Any]) -> Shape:
    """Refuses whatever is not a dense decoder with ordinary attention."""
    kind = _architecture(config)

    def number(key: str, default: int | None = None) -> int:
        value = default if config.get(key) is None else config[key]
        if type(value) is not int or not 0 < value <= _LARGEST_DIMENSION:
            raise InputError(
                f"The model's config.json needs {key} as a positive whole number, not {value!r:.40}. "
                "Use the file that was published with the model."
            )
        return value

    hidden, heads = number("hidden_size"), number("num_attention_heads")
    slides = config.get("sliding_window") and (kind == "mistral" or config.get("use_sliding_window"))
    return Shape(
        hidden=hidden,
        intermediate=number("intermediate_size"),
        layers=number("num_hidden_layers"),
        heads=heads,
        kv_heads=number("num_key_value_heads", heads),
        head_dim=number("head_dim", 128 if kind == "qwen3" else hidden // heads),
        vocabulary=number("vocab_size"),
        positions=number("max_position_embeddings"),
        tied_embeddings=config.get("tie_word_embeddings") is True,
        sliding_window=number("sliding_window") if slides else None,
        quantized=_is_four_bit(config.get("quantization_config")),
    )


def _architecture(config: Mapping[str, Any]) -> str:
    classes = config.get("architectures")
    declared = str(classes[0]) if isinstance(classes, list) and classes else None
    by_class = {name: kind for kind, name in ARCHITECTURES.items()}
    kind = str(config.get("model_type") or by_class.get(declared or "", declared or "unnamed")).lower()
    feature = next((feature for key, feature in _UNMODELLED.items() if config.get(key)), None)
    if kind in ARCHITECTURES and declared in (None, *by_class) and not feature:
        return kind
    raise InputError(
        f"The planner cannot model the architecture {kind!r:.60}"
        + (f" ({declared!r:.60})" if declared else "")
        + (f", which has {feature}" if feature else "")
        + f". Choose a dense decoder of one of these types: {', '.join(ARCHITECTURES)}."
    )


def _is_four_bit(quantization: Any) -> bool:
    match quantization:
        case None:
            return False
        case {"quant_method": "awq" | "gptq", "bits": 4} | {"quant_method": "awq", "w_bit": 4}:
            return True
        case {"quant_method": "compressed-tensors", "config_groups": dict(groups)} if groups and all(
            _is_four_bit_group(group) for group in groups.values()
        ):
            return True
    raise InputError(
        "The model's quantization_config is not 4-bit weights with 16-bit activations, the only kind that "
        "the planner models. Give the unquantized model's config.json."
    )


def _is_four_bit_group(group: Any) -> bool:
    match group:
        case {"weights": {"num_bits": 4}}:
            return not group.get("input_activations")
    return False
