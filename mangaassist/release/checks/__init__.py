"""What `doctor` looks at. Each check only reads, and each failure comes with its fix."""
