"""The orchestrator: one chat turn, and the protocol around it."""
