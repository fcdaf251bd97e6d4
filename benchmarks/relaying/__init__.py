"""What the orchestrator's benchmarks share: both ends of the wire, and the relays between them."""
