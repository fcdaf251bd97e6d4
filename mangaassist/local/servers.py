"""How to run the three servers that hold data: the AWS emulator, Redis and OpenSearch."""

import json
import os
import pwd
import shutil
import sys
import tempfile
from pathlib import Path

from mangaassist.errors import MangaAssistError
from mangaassist.local.installs import anyone_can_enter
from mangaassist.local.processes import LOOPBACK, Service, free_port

ACCOUNT = "000000000000"
_INHERITED = ("PATH", "HOME", "LANG", "LC_ALL", "TMPDIR", "TZ", "PYTHONPATH", "LD_LIBRARY_PATH")
_BORROWED = "mangaassist-opensearch-"

_JVM_OPTIONS = """\
-Xms512m
-Xmx512m
-XX:+UseSerialGC
-XX:TieredStopAtLevel=1
-XX:-UsePerfData
-javaagent:agent/opensearch-agent.jar
"""
_LOGGING = """\
appender.console.type = Console
appender.console.name = console
appender.console.layout.type = PatternLayout
appender.console.layout.pattern = [%d{ISO8601}][%-5p][%c{1.}] %m%n
rootLogger.level = warn
rootLogger.appenderRef.console.ref = console
"""


def http_url(port: int) -> str:
    return f"http://{LOOPBACK}:{port}"


def plain_environment() -> dict[str, str]:
    """What a service inherits. The user's AWS credentials and proxies are never part of it."""
    inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    return inherited | {"PYTHONUNBUFFERED": "1", "PYTHONUTF8": "1", "NO_PROXY": "*"}


def emulator(port: int, folder: Path, region: str = "us-east-1") -> Service:
    folder.mkdir(parents=True, exist_ok=True)
    env = {
        "GATEWAY_PORT": str(port),
        "MINISTACK_REGION": region,
        "PERSIST_STATE": "1",
        "STATE_DIR": str(folder / "state"),
        "S3_PERSIST": "1",
        "S3_DATA_DIR": str(folder / "s3"),
        "SFTP_ENABLED": "0",
        "IOT_MTLS_ENABLED": "0",
        "LOG_LEVEL": "WARNING",
        # Given a Docker engine, ministack would remove the containers of any other ministack.
        "DOCKER_HOST": f"unix://{folder / 'no-docker'}",
    }
    command = [sys.executable, "-m", "mangaassist.local.standins.emulator"]
    health = f"{http_url(port)}/_ministack/health"
    return Service("aws", command, health, plain_environment() | env, stop_seconds=30)


def redis(server: Path, port: int, folder: Path, password: str | None = None) -> Service:
    """Redis holds nothing that DynamoDB lacks, so it is not saved."""
    folder.mkdir(parents=True, exist_ok=True)
    settings = [f"bind {LOOPBACK}", f"port {port}", 'save ""', "appendonly no", "maxmemory 256mb"]
    settings += ["maxmemory-policy volatile-lru", *([f"requirepass {password}"] if password else [])]
    (folder / "redis.conf").write_text("\n".join(settings) + "\n")
    command = [str(server), str(folder / "redis.conf")]
    return Service("redis", command, f"redis://{LOOPBACK}:{port}", plain_environment(), cwd=folder)


def opensearch(prefix: Path, port: int, folder: Path) -> Service:
    """Call `return_opensearch_data(folder)` once it has stopped."""
    user = _unprivileged_user() if os.geteuid() == 0 else None
    folder = _reachable(folder) if user else folder
    for name in ("config", "data", "logs", "tmp"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    settings = {
        "discovery.type": "single-node",
        "network.host": LOOPBACK,
        "http.port": port,
        "transport.port": free_port(),
        "path.data": str(folder / "data"),
        "path.logs": str(folder / "logs"),
        # A laptop's disk is often over 90% full, at which OpenSearch would turn read-only.
        "cluster.routing.allocation.disk.threshold_enabled": False,
    }
    (folder / "config" / "opensearch.yml").write_text(json.dumps(settings, indent=1))
    (folder / "config" / "jvm.options").write_text(_JVM_OPTIONS)
    (folder / "config" / "log4j2.properties").write_text(_LOGGING)
    if user:
        for path in (folder, *folder.rglob("*")):
            os.chown(path, *user, follow_symlinks=False)
    env = {
        "PATH": os.defpath,
        "LC_ALL": "C.UTF-8",
        "OPENSEARCH_JAVA_HOME": str(prefix / "lib" / "jvm"),
        "OPENSEARCH_PATH_CONF": str(folder / "config"),
        "OPENSEARCH_TMPDIR": str(folder / "tmp"),
    }
    home = prefix / "libexec" / "opensearch"
    health = f"{http_url(port)}/_cluster/health?wait_for_status=yellow&timeout=1s"
    command = [str(home / "bin" / "opensearch")]
    return Service("opensearch", command, health, env, home, user, start_seconds=280, stop_seconds=20)


def return_opensearch_data(folder: Path) -> None:
    """Undo `_reachable`."""
    if folder.is_symlink() and (borrowed := folder.resolve()).parent.name.startswith(_BORROWED):
        folder.unlink()
        if borrowed.exists():
            shutil.move(borrowed, folder)
            borrowed.parent.rmdir()


def _reachable(folder: Path) -> Path:
    """The folder, moved under /var/tmp and linked to if it lies where only root may go."""
    return_opensearch_data(folder)
    folder.mkdir(parents=True, exist_ok=True)
    if anyone_can_enter(folder.parent):
        return folder
    borrowed = Path(tempfile.mkdtemp(prefix=_BORROWED, dir="/var/tmp")) / "node"
    borrowed.parent.chmod(0o711)
    shutil.move(folder, borrowed)
    borrowed.chmod(0o700)
    folder.symlink_to(borrowed)
    return borrowed


def _unprivileged_user() -> tuple[int, int]:
    try:
        nobody = pwd.getpwnam("nobody")
    except KeyError:
        raise MangaAssistError(
            "OpenSearch refuses to run as root, and there is no user `nobody` to run it as. "
            "Add one with `useradd --system nobody`, or run this as another user."
        ) from None
    return nobody.pw_uid, nobody.pw_gid
