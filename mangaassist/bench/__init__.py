"""A load generator that speaks the WebSocket protocol to any environment."""
