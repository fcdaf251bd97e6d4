"""What runs inside the two container images."""
