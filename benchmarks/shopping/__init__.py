"""What the benchmarks on the real engine share."""
