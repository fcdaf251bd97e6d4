"""What `benchmarks.gpu` runs."""
