"""What is running in a home folder, as the supervisor last wrote it down."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import BaseModel, ValidationError

from mangaassist.config import paths
from mangaassist.errors import MangaAssistError
from mangaassist.local.processes import ProcessId

if TYPE_CHECKING:
    from mangaassist.config.environment import Config
    from mangaassist.deployment import Deployment

SECRET_KEY = "local"
"""Every local credential's secret. The access key is the name of the component that calls."""


class Running(BaseModel):
    name: str
    process: ProcessId
    health: str
    stop_seconds: float


class State(BaseModel):
    home: Path
    supervisor: ProcessId
    engine_url: str | None = None
    ready: bool = False
    services: list[Running] = []
    """In the order in which they started."""
    templates: Path | None = None
    outputs: dict[str, str] = {}
    endpoints: dict[str, str] = {}
    """By boto3 service name, with `*` for the emulator."""

    def write(self) -> None:
        draft = state_file(self.home).with_suffix(".tmp")
        draft.write_text(self.model_dump_json(indent=1))
        draft.replace(state_file(self.home))


def state_file(home: Path) -> Path:
    return home / "running.json"


def log_file(home: Path, service: str) -> Path:
    return home / "logs" / f"{service}.log"


def hold_file(home: Path, service: str) -> Path:
    """While this file exists, the supervisor leaves the service down."""
    return home / "hold" / service


def read_state(home: Path) -> State | None:
    try:
        state = State.model_validate_json(state_file(home).read_bytes())
    except (FileNotFoundError, NotADirectoryError, ValidationError):
        return None
    # A copy of a home folder names processes that are not its own.
    return state if state.home.resolve() == home.resolve() else None


def running_state(home: Path) -> State:
    state = read_state(home)
    if state is None or state.supervisor.find() is None:
        raise MangaAssistError("The local deployment is not running. Start it with `mangaassist up`.")
    if not state.ready:
        raise MangaAssistError("The local deployment is still starting. Wait for `mangaassist up`.")
    return state


def running_deployment(config: Config, home: Path | None = None) -> Deployment:
    state = running_state(home or paths.home())
    return local_deployment(config, state.outputs, state.endpoints)


def local_deployment(config: Config, outputs: dict[str, str], endpoints: dict[str, str]) -> Deployment:
    """Its clients use dummy credentials, and neither the user's AWS profile nor a proxy."""
    import boto3
    import botocore.session

    from mangaassist.deployment import Deployment

    bypass = os.environ.get("no_proxy") or os.environ.get("NO_PROXY") or ""
    if bypass != "*" and "127.0.0.1" not in bypass:
        os.environ["no_proxy"] = f"{bypass},127.0.0.1".lstrip(",")
    unset = (None, None, None, None)
    nothing = (None, None, os.devnull, None)
    core = botocore.session.Session({"profile": unset, "config_file": nothing, "credentials_file": nothing})
    session = boto3.Session("operator", SECRET_KEY, region_name=config.region, botocore_session=core)
    return Deployment(config, outputs, session, endpoints)
