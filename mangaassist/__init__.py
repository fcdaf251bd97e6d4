"""A streaming manga recommendation chat on your own GPUs."""
