"""Carry out a Dockerfile's COPY instructions without a container engine."""

import shutil


def copy_into(workdir, staged, copies):
    for sources, destination in copies:
        (workdir / destination).mkdir(parents=True, exist_ok=True)
        for source in (staged / name for name in sources):
            if source.is_dir():
                shutil.copytree(source, workdir / destination, dirs_exist_ok=True)
            else:
                shutil.copy(source, workdir / destination)
