"""Real vLLM on this machine's CPU: its environment, its model, the demo adapters and its command."""
