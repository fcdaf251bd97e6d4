"""What a shopper's message asks for. No I/O."""
