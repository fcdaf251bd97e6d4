"""Teach a LoRA adapter a task's lessons with TRL and PEFT. A run that was cut short goes on where it was."""

import argparse
import json
import shutil
import statistics
import time
from importlib.metadata import version
from pathlib import Path
from typing import Any

import peft
import torch
from datasets import Dataset
from transformers import AutoModelForCausalLM, AutoTokenizer, TrainerCallback
from trl import SFTConfig

from mangaassist.release.jobs import entry
from mangaassist.release.jobs.records import TASK
from mangaassist.release.training.records import RESULT, Lesson, Result, Task
from mangaassist.release.training.trees import CPU_ATTENTION, TreeTrainer, batch

WARM_UP_STEPS = 3
CHECKPOINT_STEPS = 10
STATE = "trainer_state.json"
"""The last file of a checkpoint to be written."""


class Reporter(TrainerCallback):  # type: ignore[misc]
    def __init__(self, before: int, total: int) -> None:
        self._before, self._total = before, total

    def on_log(self, args: Any, state: Any, control: Any, logs: dict[str, float], **_: Any) -> None:
        if "loss" in logs:
            done = self._before + state.global_step
            entry.reach("Training", done, self._total, "steps", f"loss {logs['loss']:.2f}")


def teach(model: Any, tokenizer: Any, lesson: Lesson, folder: Path, reporter: Reporter) -> Result:
    began, steps, on_gpu = time.monotonic(), len(lesson.steps), model.device.type == "cuda"
    weights = [weight for weight in model.parameters() if weight.requires_grad]
    optimizer = torch.optim.AdamW(weights, lesson.rate, betas=(0.8, 0.98), weight_decay=0, fused=True)
    pace = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda done: min((done + 1) / WARM_UP_STEPS, 1, 2 * (1 - done / steps))
    )
    trainer = TreeTrainer(
        model,
        SFTConfig(
            folder / "checkpoints",
            use_cpu=not on_gpu,
            bf16=model.dtype == torch.bfloat16,
            gradient_checkpointing=on_gpu,
            gradient_checkpointing_kwargs={"use_reentrant": False},
            per_device_train_batch_size=1,
            num_train_epochs=1,
            train_sampling_strategy="sequential",
            dataset_kwargs={"skip_prepare_dataset": True},
            remove_unused_columns=False,
            dataloader_pin_memory=False,
            logging_steps=1,
            save_steps=CHECKPOINT_STEPS,
            save_total_limit=2,
            disable_tqdm=True,
            report_to="none",
        ),
        data_collator=lambda rows: batch(lesson.steps[rows[0]["step"]]),
        train_dataset=Dataset.from_dict({"step": range(steps)}),
        processing_class=tokenizer,
        callbacks=[reporter],
        optimizers=(optimizer, pace),
    )
    whole = [
        path.parent for path in folder.glob(f"checkpoints/*/{STATE}") if path.read_bytes().endswith(b"}\n")
    ]
    last = max(whole, key=lambda path: int(path.name.rpartition("-")[2]), default=None)
    if last:
        entry.say(f"Going on from step {last.name.rpartition('-')[2]} of {steps}")
    trainer.train(resume_from_checkpoint=last and str(last))
    losses = [line["loss"] for line in trainer.state.log_history if "loss" in line]
    return Result(
        loss=round(statistics.mean(losses[len(losses) * 3 // 4 :]), 4),
        seconds=round(time.monotonic() - began),
        versions={name: version(name) for name in ("trl", "peft", "transformers", "torch")},
    )


def load(task: Task, source: Path) -> Any:
    if task.device == "cuda":
        entry.gpu_bytes()
        halves = torch.cuda.is_bf16_supported()
    else:
        halves = entry.has_bfloat16()
    dtype = torch.bfloat16 if halves else torch.float32
    attention = "sdpa" if task.device == "cuda" else CPU_ATTENTION
    base = AutoModelForCausalLM.from_pretrained(
        source, dtype=dtype, device_map=task.device, attn_implementation=attention
    )
    torch.manual_seed(0)
    config = peft.LoraConfig(
        task_type="CAUSAL_LM",
        r=task.lora.rank,
        lora_alpha=2 * task.lora.rank,
        target_modules=list(task.lora.modules),
        layers_to_transform=task.lora.layers and list(task.lora.layers),
    )
    return peft.get_peft_model(base, config)


def save(model: Any, folder: Path, base_name: str) -> None:
    model.save_pretrained(folder, save_embedding_layers=False)
    (folder / "README.md").unlink(missing_ok=True)
    config = json.loads((folder / "adapter_config.json").read_text())
    config |= {"base_model_name_or_path": base_name, "target_modules": sorted(config["target_modules"])}
    (folder / "adapter_config.json").write_text(json.dumps(config, indent=2))


def run(task: Task, source: Path, output: Path) -> None:
    kept, source = entry.checkpoints(), entry.fetched(task.source.name, task.source.identity, source)
    tokenizer, model = AutoTokenizer.from_pretrained(source), load(task, source)
    untaught = {name: weight.clone() for name, weight in peft.get_peft_model_state_dict(model).items()}
    lessons = [lesson for lesson in task.lessons if not (kept / lesson.key / RESULT).exists()]
    done, total = 0, sum(len(lesson.steps) for lesson in lessons)
    for lesson in lessons:
        start = peft.load_peft_weights(str(kept / lesson.after)) if lesson.after else untaught
        peft.set_peft_model_state_dict(model, dict(start))
        folder = kept / lesson.key
        result = teach(model, tokenizer, lesson, folder, Reporter(done, total))
        save(model, folder, task.source.name)
        (folder / RESULT).write_text(result.model_dump_json())
        shutil.rmtree(folder / "checkpoints")
        done += len(lesson.steps)
    for key in task.wanted:
        shutil.copytree(kept / key, output / key, ignore=shutil.ignore_patterns("checkpoints"))
    (output / TASK).write_text(task.model_dump_json(exclude={"lessons"}))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="the folder that holds the task")
    for name in ("--source", "--output", "--failure"):
        parser.add_argument(name, type=Path)
    args = parser.parse_args()
    task = Task.model_validate_json((args.work / TASK).read_bytes())
    with entry.reporting(f"The trainer ran out of memory. {task.memory_advice}", args.failure):
        run(task, args.source, args.output)


if __name__ == "__main__":
    main()
