"""What describes an environment, and how it reaches each running component."""
