"""Whether the engine is getting anywhere. An open port says nothing about that."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Progress:
    """Counts the time for which the engine has owed somebody a token and given nobody one.

    A caller that gives up does not settle the debt, or callers with short deadlines would hide a hang.
    """

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._open = 0
        self._owed_since: float | None = None

    @contextmanager
    def request(self) -> Iterator[None]:
        self._open += 1
        if self._owed_since is None:
            self._owed_since = self._clock()
        try:
            yield
        finally:
            self._open -= 1

    def token(self) -> None:
        self._owed_since = self._clock()

    def answered(self) -> None:
        """The engine ended a request. Call it inside `request`."""
        if self._open == 1:
            self._owed_since = None

    def reset(self) -> None:
        self._owed_since = None

    @property
    def silent_seconds(self) -> float:
        return 0 if self._owed_since is None else self._clock() - self._owed_since
