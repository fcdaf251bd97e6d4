"""The gate and the canary, as the state machine's Lambda runs them."""
