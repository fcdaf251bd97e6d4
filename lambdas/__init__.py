"""Thin Lambda handlers, run from the orchestrator's image."""
