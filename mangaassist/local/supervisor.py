"""Keep a deployment's services running, as ECS and SageMaker would, and write down which they are."""

import logging
import shutil
import signal
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from mangaassist.local import processes, servers
from mangaassist.local.processes import ProcessId, Service
from mangaassist.local.state import Running, State, hold_file, log_file, state_file

log = logging.getLogger(__name__)

_LONGEST_BACKOFF = 30
_STEADY_SECONDS = 10
"""A service that ran this long is restarted at once; one that keeps dying sooner, ever more slowly."""
_LOG_BYTES = 50 * 1024 * 1024


@dataclass
class _Child:
    service: Service
    process: subprocess.Popen[bytes]
    backoff: float = 0
    started: float = field(default_factory=time.monotonic)
    restart_at: float | None = None


class Supervisor:
    def __init__(self, state: State) -> None:
        self.home = state.home
        self.state = state
        self._children: dict[str, _Child] = {}
        shutil.rmtree(self.home / "hold", ignore_errors=True)
        state.write()

    def start(self, *services: Service) -> None:
        for service in services:
            self._rotate_log(service.name, over=0)
            self._spawn(service, backoff=0)

    def wait_for(self, *names: str) -> None:
        for name in names:
            child = self._children[name]
            processes.wait_until_healthy(child.service, child.process, log_file(self.home, name))

    def tend(self) -> None:
        """Restart whatever has died and is due. Call it often."""
        now = time.monotonic()
        for name, child in list(self._children.items()):
            self._rotate_log(name, over=_LOG_BYTES)
            if child.process.poll() is None:
                continue
            if child.restart_at is None:
                log.warning("%s exited with status %s", name, child.process.returncode)
                processes.kill_group(child.process.pid)
                steady = now - child.started > _STEADY_SECONDS or hold_file(self.home, name).exists()
                child.backoff = 0 if steady else min(_LONGEST_BACKOFF, child.backoff * 2 + 0.25)
                child.restart_at = now + child.backoff
            if now >= child.restart_at and not hold_file(self.home, name).exists():
                self._spawn(child.service, child.backoff)

    def _spawn(self, service: Service, backoff: float) -> None:
        with _uninterrupted():
            process = processes.spawn(service, log_file(self.home, service.name))
            self._children[service.name] = _Child(service, process, backoff)
            entry = Running(
                name=service.name,
                process=ProcessId.of(process.pid),
                health=service.health,
                stop_seconds=service.stop_seconds,
            )
            by_name = {each.name: each for each in self.state.services} | {entry.name: entry}
            self.state.services = list(by_name.values())
            self.state.write()

    def _rotate_log(self, name: str, over: int) -> None:
        """Copy and truncate, since the service holds the file open."""
        path = log_file(self.home, name)
        if path.exists() and path.stat().st_size > over:
            shutil.copyfile(path, path.with_suffix(".old.log"))
            path.write_bytes(b"")


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Put off a request to stop, which could otherwise leave a process that was never written down."""
    received: list[int] = []
    handler = signal.signal(signal.SIGTERM, lambda number, _: received.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, handler)
        if received:
            signal.raise_signal(signal.SIGTERM)


def dismantle(home: Path, services: Sequence[Running]) -> None:
    """Stop the orchestrators first, so that their running replies can finish, and the stores last."""
    first = [each for each in services if each.name.startswith("orchestrator")]
    last = [each for each in services if each.name in ("aws", "redis", "opensearch")]
    for group in (first, [each for each in services if each not in first + last], last):
        if group:
            processes.end([each.process for each in group], max(each.stop_seconds for each in group))
    servers.return_opensearch_data(home / "opensearch")
    state_file(home).unlink(missing_ok=True)
