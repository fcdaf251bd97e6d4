"""Train, quantize and serve a model of the default's size on this machine's GPU, with the default settings.

The weights are random, so this measures memory and speed, and says nothing of quality.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

from benchmarks.on_gpu import jobs, serving
from mangaassist.config.environment import Config
from mangaassist.config.load import load_config
from mangaassist.planner.scenario import configured_engine, find_gpu
from mangaassist.release.jobs.places import gpu_memory

PARTS = ("train", "quantize", "serve", "draft")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="*", choices=PARTS, default=PARTS)
    parser.add_argument("--folder", type=Path, help="where the model, the adapter and the 4-bit model stay")
    parser.add_argument("--model", help="a bundled model's name, or a config.json")
    parser.add_argument("--chats", type=int, nargs="+", default=(1, 8, 32, 64), help="in flight, per run")
    args = parser.parse_args()
    if gpu_memory() is None:
        print("Skipped, since nvidia-smi finds no GPU.")
        return
    query = ["nvidia-smi", "--id=0", "--query-gpu=name", "--format=csv,noheader"]
    name, default = subprocess.check_output(query, text=True).strip(), load_config("dev")
    card, held = find_gpu(default, name)[:2], configured_engine(default)
    print(f"{name}, held to the {held.gpu.memory_gib} GiB of the default's {held.gpu_name}", flush=True)

    with tempfile.TemporaryDirectory() as scratch:
        folder = (args.folder or Path(scratch)).resolve()
        model, adapter, quantized = (folder / part for part in ("model", "adapter", "awq"))

        def configured(speculation: str = "none") -> Config:
            overrides = {
                "model": {"source": str(model)},
                "engine": {"speculation": speculation},
                "quantize": {"max_perplexity_increase": 1},
            }
            return load_config("dev", overrides=overrides)

        if not model.exists():
            jobs.write_random_model(args.model or default.model.source, model)
        with jobs.held_to(held.gpu, card[1]):
            if "train" in args.only:
                jobs.train_adapter(configured(), adapter)
            if "quantize" in args.only:
                jobs.quantize_model(configured(), quantized)
        for part, speculation in (("serve", "none"), ("draft", "ngram")):
            if part in args.only:
                serving.serve(configured(speculation), card, quantized, adapter, args.chats)


if __name__ == "__main__":
    main()
