"""API Gateway's WebSocket API and the load balancer behind it, with their real limits and status codes."""
