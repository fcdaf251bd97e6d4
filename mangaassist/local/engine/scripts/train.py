"""Train LoRA adapters on the CPU: `python train.py JOB.json`. It prints a line for each step it finishes.

The examples of one step share most of their text, so they run as one tree of tokens, in which a token
attends to its ancestors alone. That gives the same loss as separate sequences, for far fewer tokens.
"""

import json
import sys
from pathlib import Path
from typing import Any

import peft
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

RANK = 8
MODULES = ["q_proj", "k_proj", "v_proj", "o_proj", "down_proj"]
TRAINED_SHARE = 0.6
"""Only the upper layers are adapted, so the backward pass stops early."""
WARM_UP_STEPS = 3


class Tree:
    def __init__(self) -> None:
        self.tokens: list[int] = []
        self.positions: list[int] = []
        self.parents: list[int] = []
        self.targets: list[tuple[int, int]] = []
        """Each node whose next token is taught, and that token."""
        self._nodes: dict[tuple[int, int], int] = {}

    def add(self, prompt: list[int], reply: list[int]) -> None:
        node = -1
        for position, token in enumerate(prompt + reply):
            if position >= max(len(prompt), 1):
                self.targets.append((node, token))
            if (node, token) not in self._nodes:
                self._nodes[node, token] = len(self.tokens)
                self.tokens.append(token)
                self.positions.append(position)
                self.parents.append(node)
            node = self._nodes[node, token]

    def mask(self) -> torch.Tensor:
        visible = torch.eye(len(self.tokens), dtype=torch.bool)
        for node, parent in enumerate(self.parents):
            if parent >= 0:
                visible[node] |= visible[parent]
        return visible[None, None]


def grow(tokenizer: Any, examples: list[dict[str, Any]]) -> Tree:
    tree = Tree()
    for example in examples:
        prompt, reply = "", example["reply"]
        if example["messages"]:
            prompt = tokenizer.apply_chat_template(
                example["messages"], tokenize=False, add_generation_prompt=True
            )
            reply += tokenizer.eos_token if example["ends"] else ""
        tree.add(*(tokenizer.encode(text, add_special_tokens=False) for text in (prompt, reply)))
    return tree


def loss(model: Any, tree: Tree) -> torch.Tensor:
    nodes, wanted = torch.tensor(tree.targets).T
    with torch.autocast("cpu", torch.bfloat16, enabled=model.dtype == torch.bfloat16):
        logits = model(
            input_ids=torch.tensor([tree.tokens]),
            position_ids=torch.tensor([tree.positions]),
            attention_mask=tree.mask(),
            logits_to_keep=nodes,
            use_cache=False,
        ).logits
    return torch.nn.functional.cross_entropy(logits[0].float(), wanted)


def teach(model: Any, tokenizer: Any, lesson: dict[str, Any]) -> None:
    weights = [weight for weight in model.parameters() if weight.requires_grad]
    optimizer = torch.optim.AdamW(weights, betas=(0.8, 0.98), weight_decay=0, fused=True)
    steps = lesson["steps"]
    for done, examples in enumerate(steps):
        pace = min((done + 1) / WARM_UP_STEPS, 1, 2 * (1 - done / len(steps)))
        optimizer.param_groups[0]["lr"] = lesson["rate"] * pace
        value = loss(model, grow(tokenizer, examples))
        value.backward()
        torch.nn.utils.clip_grad_norm_(weights, 1, error_if_nonfinite=True)
        optimizer.step()
        optimizer.zero_grad()
        print(f"step {value.item():.3f}", flush=True)


def load(job: dict[str, Any]) -> Any:
    fast = torch.cpu._is_avx512_bf16_supported()
    base = AutoModelForCausalLM.from_pretrained(job["model"], dtype=torch.bfloat16 if fast else torch.float32)
    if job["start"]:
        return peft.PeftModel.from_pretrained(base, job["start"], is_trainable=True)
    layers = base.config.num_hidden_layers
    upper = list(range(layers - round(layers * TRAINED_SHARE), layers))
    config = peft.LoraConfig(
        task_type="CAUSAL_LM", r=RANK, lora_alpha=2 * RANK, target_modules=MODULES, layers_to_transform=upper
    )
    return peft.get_peft_model(base, config)


def save(model: Any, folder: Path, base_name: str) -> None:
    model.save_pretrained(folder, save_embedding_layers=False)
    (folder / "README.md").unlink(missing_ok=True)
    config = json.loads((folder / "adapter_config.json").read_text())
    config |= {"base_model_name_or_path": base_name, "target_modules": sorted(config["target_modules"])}
    (folder / "adapter_config.json").write_text(json.dumps(config, indent=2))


def main(job: dict[str, Any]) -> None:
    torch.manual_seed(job["seed"])
    tokenizer = AutoTokenizer.from_pretrained(job["model"])
    model = load(job)
    if job["shared"]:
        teach(model, tokenizer, job["shared"])
    common = {name: weight.clone() for name, weight in peft.get_peft_model_state_dict(model).items()}
    for name, lesson in job["lessons"].items():
        peft.set_peft_model_state_dict(model, common)
        teach(model, tokenizer, lesson)
        save(model, Path(job["out"]) / name, job["base_name"])


if __name__ == "__main__":
    main(json.loads(Path(sys.argv[1]).read_text()))
