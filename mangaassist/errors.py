"""Failures that a person can act on. Each message names the cause and the fix."""


class MangaAssistError(Exception):
    """A check or an operation failed."""

    exit_code = 1


class InputError(MangaAssistError):
    """Bad usage, or input that cannot be read."""

    exit_code = 2


class ConfigError(InputError):
    """An environment's name or configuration is wrong."""
