"""Build, push and copy the two container images."""
