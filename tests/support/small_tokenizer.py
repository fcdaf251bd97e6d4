"""A real byte-level BPE tokenizer, trained on the sample catalog, with a ChatML template."""

import json

from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

from mangaassist.config.chat import DEFAULT_SYSTEM_PROMPT
from mangaassist.config.paths import PACKAGE

CONTROLS = ["<|endoftext|>", "<|im_start|>", "<|im_end|>"]
CHATML = (
    "{% for m in messages %}{{ '<|im_start|>' + m.role + '\n' + m.content + '<|im_end|>\n' }}{% endfor %}"
    "{% if add_generation_prompt %}{{ '<|im_start|>assistant\n' }}{% endif %}"
)


def model_files():
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=4000,
        special_tokens=CONTROLS,
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    text = (PACKAGE / "catalog" / "sample.csv").read_text(encoding="utf-8")
    tokenizer.train_from_iterator([*text.splitlines(), *[DEFAULT_SYSTEM_PROMPT] * 3], trainer)
    tokenizer.add_tokens(["<tool_call>"])
    return {
        "tokenizer.json": tokenizer.to_str().encode(),
        "tokenizer_config.json": json.dumps({"chat_template": CHATML, "eos_token": "<|im_end|>"}).encode(),
    }
