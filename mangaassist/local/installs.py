"""Valkey and OpenSearch, installed from conda-forge on first use."""

import asyncio
import os
import shutil
import stat
from pathlib import Path

from mangaassist.config import paths
from mangaassist.environments import COMPLETE, building
from mangaassist.errors import MangaAssistError
from mangaassist.progress import Progress

VALKEY = "valkey-server>=8,<10"
OPENSEARCH = "opensearch==3.5.0"
ROOT_PREFIXES = Path("/var/cache/mangaassist")
"""Where root unpacks OpenSearch when the user who must run it cannot enter root's cache."""


def redis_server(progress: Progress) -> Path:
    if found := shutil.which("valkey-server") or shutil.which("redis-server"):
        return Path(found)
    hint = "Or install a server yourself: `sudo apt install redis-server` or `brew install valkey`."
    prefix = install(VALKEY, paths.cache() / "servers" / "valkey", "Valkey (15 MB)", hint, progress)
    return prefix / "bin" / "valkey-server"


def opensearch_prefix(progress: Progress) -> Path:
    """A conda prefix with OpenSearch in `libexec/opensearch` and its JVM in `lib/jvm`."""
    folder = paths.cache() / "servers"
    if os.geteuid() == 0 and not anyone_can_enter(folder):
        folder = ROOT_PREFIXES
    prefix = install(OPENSEARCH, folder / "opensearch-3.5.0", "OpenSearch (330 MB)", "", progress)
    # OpenSearch would create this folder itself, but it may not write here.
    (prefix / "libexec" / "opensearch" / "plugins").mkdir(exist_ok=True)
    return prefix


def anyone_can_enter(folder: Path) -> bool:
    return all(part.stat().st_mode & stat.S_IXOTH for part in (folder, *folder.parents) if part.exists())


def install(spec: str, prefix: Path, label: str, hint: str, progress: Progress) -> Path:
    """Install one conda-forge package into `prefix`, unless that was done before."""
    if (prefix / COMPLETE).exists():  # Another user may have installed it, and owns its lock.
        return prefix
    umask = os.umask(0o022)
    try:
        with building(prefix, label, progress) as needed:
            if needed:
                progress(f"Installing {label} from conda-forge into {prefix}")
                asyncio.run(_solve_and_link(spec, prefix, hint))
    finally:
        os.umask(umask)
    return prefix


async def _solve_and_link(spec: str, prefix: Path, hint: str) -> None:
    import rattler
    from rattler import exceptions

    downloads = paths.cache() / "conda"
    try:
        records = await rattler.solve(
            ["conda-forge"],
            [spec],
            gateway=rattler.Gateway(cache_dir=downloads / "index"),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(records, prefix, cache_dir=downloads / "packages", show_progress=False)
    except (
        exceptions.GatewayError,
        exceptions.SolverError,
        exceptions.InstallerError,
        exceptions.IoError,
    ) as error:
        raise MangaAssistError(
            f"Could not install {spec} from conda-forge: {error}\n"
            f"The first `mangaassist up` needs the network and about 2 GB of disk for its servers. {hint}"
        ) from None
