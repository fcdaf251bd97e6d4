"""Write random weights beside a folder's `config.json`. It runs in the trainer's environment."""

import sys

import torch
from transformers import AutoConfig, AutoModelForCausalLM

(folder,) = sys.argv[1:]
torch.manual_seed(0)
with torch.device("cuda"):
    model = AutoModelForCausalLM.from_config(AutoConfig.from_pretrained(folder), dtype=torch.bfloat16)
model.save_pretrained(folder, max_shard_size="4GB")
