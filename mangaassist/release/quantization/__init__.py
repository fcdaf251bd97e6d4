"""The CLI's side of quantization. The top-level `quantize` package does the arithmetic."""
