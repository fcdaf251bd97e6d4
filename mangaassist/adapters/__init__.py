"""Genre LoRA adapters: checking, publishing, routing and rolling out."""
