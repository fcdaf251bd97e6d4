"""Where each part listens on this machine."""

import json
from pathlib import Path

from mangaassist.local.processes import LOOPBACK, free_port


class Addresses:
    """Ports are picked free. Each start prefers those of the last, so that a bookmarked page still opens."""

    def __init__(self, home: Path, proxied: bool) -> None:
        self._file = home / "ports.json"
        self._proxied = proxied
        self._ports: dict[str, int] = {}
        try:
            self._earlier: dict[str, int] = json.loads(self._file.read_text())
        except (FileNotFoundError, ValueError):
            self._earlier = {}

    def port(self, service: str) -> int:
        if service not in self._ports:
            self._ports[service] = free_port(self._earlier.get(service))
            self._file.write_text(json.dumps(self._earlier | self._ports, indent=1))
        return self._ports[service]

    def url(self, service: str) -> str:
        return f"http://{LOOPBACK}:{self.port(service)}"

    def for_components(self, service: str) -> str:
        return self.url("proxy" if self._proxied else service)
