"""What runs inside the engine's environment, where torch is installed and MangaAssist is not."""
