"""Whether a PEFT folder can be served on a base model. Offline."""
