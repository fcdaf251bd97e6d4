"""The `mangaassist` command: one module per subcommand."""
