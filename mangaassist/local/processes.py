"""Start, probe and end the processes of a local deployment."""

import contextlib
import http.client
import os
import random
import signal
import socket
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

import psutil

from mangaassist.errors import MangaAssistError

LOOPBACK = "127.0.0.1"
_PORTS = range(12000, 32000)
"""Below the ports that outgoing connections take, so that a port stays free while its server restarts."""
_handed_out: set[int] = set()
_BOOT_ID = Path("/proc/sys/kernel/random/boot_id")
_BOOT = _BOOT_ID.read_text().strip() if _BOOT_ID.exists() else ""


@dataclass(frozen=True)
class Service:
    name: str
    command: Sequence[str]
    health: str
    """An `http://` URL that answers 200 when the service is well, or a `redis://` one."""
    env: Mapping[str, str] = field(default_factory=dict)
    cwd: Path | None = None
    user: tuple[int, int] | None = None
    """The user and group to run as, in place of ours."""
    start_seconds: float = 120
    stop_seconds: float = 10


@dataclass(frozen=True)
class ProcessId:
    """A pid alone may come to mean another process, so its start time and the boot go with it."""

    pid: int
    started: float
    boot: str = field(default_factory=lambda: _BOOT)

    @classmethod
    def of(cls, pid: int) -> "ProcessId":
        return cls(pid, _start_time(psutil.Process(pid)))

    def find(self) -> psutil.Process | None:
        with contextlib.suppress(psutil.Error):
            process = psutil.Process(self.pid)
            same = self.boot == _BOOT and abs(_start_time(process) - self.started) < 0.005
            if same and not _ended(process):
                return process
        return None


def _start_time(process: psutil.Process) -> float:
    # Linux counts from boot, and its idea of when that was moves whenever the clock is set.
    if psutil.LINUX:
        with contextlib.suppress(OSError):
            ticks = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()[19]
            return int(ticks) / os.sysconf("SC_CLK_TCK")
    return process.create_time()


def _ended(process: psutil.Process) -> bool:
    try:
        return not process.is_running() or (
            process.status() == psutil.STATUS_ZOMBIE and process.num_threads() <= 1
        )
    except psutil.NoSuchProcess:
        return True


def is_free(port: int) -> bool:
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind((LOOPBACK, port))
        except OSError:
            return False
    return True


def free_port(preferred: int | None = None) -> int:
    picks = random.SystemRandom().sample(_PORTS, 200)
    for port in [preferred, *picks] if preferred else picks:
        if port not in _handed_out and is_free(port):
            _handed_out.add(port)
            return port
    raise MangaAssistError(f"No free port between {_PORTS.start} and {_PORTS.stop}. Stop some servers.")


def spawn(service: Service, log: Path) -> subprocess.Popen[bytes]:
    """The service leads a session of its own, so that Ctrl-C misses it and its children can be found."""
    log.parent.mkdir(parents=True, exist_ok=True)
    user, group = service.user or (None, None)
    with log.open("ab") as output:
        return subprocess.Popen(
            service.command,
            env=service.env,
            cwd=service.cwd,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            start_new_session=True,
            user=user,
            group=group,
            extra_groups=[] if service.user else None,
        )


def is_healthy(url: str, timeout: float = 3) -> bool:
    target = urlsplit(url)
    try:
        if target.scheme == "redis":
            with socket.create_connection((LOOPBACK, target.port or 6379), timeout) as connection:
                connection.sendall(b"PING\r\n")
                return connection.recv(64).startswith((b"+PONG", b"-NOAUTH"))
        with contextlib.closing(http.client.HTTPConnection(target.netloc, timeout=timeout)) as client:
            client.request("GET", f"{target.path}?{target.query}".rstrip("?"))
            return client.getresponse().status == 200
    except (OSError, http.client.HTTPException):
        return False


def wait_until_healthy(service: Service, process: subprocess.Popen[bytes], log: Path) -> None:
    deadline = time.monotonic() + service.start_seconds
    while not is_healthy(service.health):
        if process.poll() is not None:
            raise failure(service.name, f"exited with status {process.returncode}", log)
        if time.monotonic() > deadline:
            raise failure(service.name, f"was not ready after {service.start_seconds:g} s", log)
        time.sleep(0.1)


def failure(name: str, what: str, log: Path) -> MangaAssistError:
    with log.open("rb") as file:
        file.seek(max(0, log.stat().st_size - 4000))
        lines = file.read().decode(errors="replace").splitlines()[-12:]
    return MangaAssistError(f"{name} {what}. The end of {log}:\n" + "\n".join(f"  {line}" for line in lines))


def end(identities: Sequence[ProcessId], patience: float) -> None:
    """Ask the processes to stop, then kill whatever is left of them and of their descendants."""
    leaders = [process for identity in identities if (process := identity.find())]
    family = list(leaders)
    for process in leaders:
        with contextlib.suppress(psutil.Error):
            family += process.children(recursive=True)
            process.terminate()
            process.resume()
    _wait(leaders, patience)
    for process in family:
        with contextlib.suppress(psutil.Error):
            process.kill()
    for process in leaders:
        kill_group(process.pid)
    _wait(family, 10)


def kill_group(leader: int) -> None:
    """Kill what a leader that has just ended left behind. A pid is not reused while its group lives."""
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, signal.SIGKILL)


def _wait(processes: Sequence[psutil.Process], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while not all(map(_ended, processes)) and time.monotonic() < deadline:
        time.sleep(0.02)


@contextlib.contextmanager
def running(service: Service, log: Path) -> Iterator[subprocess.Popen[bytes]]:
    """Run one service for the length of a block."""
    process = spawn(service, log)
    identity = ProcessId.of(process.pid)
    try:
        wait_until_healthy(service, process, log)
        yield process
    finally:
        end([identity], service.stop_seconds)
        process.wait()
