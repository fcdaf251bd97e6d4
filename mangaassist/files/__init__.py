"""Read the files that users name: within a limit, and however they were saved."""
