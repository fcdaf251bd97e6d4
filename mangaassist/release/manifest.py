"""The files of a deployable project. The wheel's build hook runs this, so it imports nothing of ours."""

from pathlib import Path

PROJECT = (
    ".dockerignore",
    ".github/actions",
    ".github/workflows/deploy.yml",
    ".github/workflows/diff.yml",
    ".gitignore",
    "app.py",
    "cdk.json",
    "config",
    "containers",
    "lambdas",
    "package-lock.json",
    "package.json",
    "quantize",
    "requirements.txt",
    "stacks",
    "web",
)


def project_files(root: Path) -> list[str]:
    found = []
    for entry in PROJECT:
        top = root / entry
        for path in sorted(top.rglob("*")) if top.is_dir() else [top]:
            inside = path.relative_to(top).parts
            if path.is_file() and not any(p.startswith(".") or p == "__pycache__" for p in inside):
                found.append(path.relative_to(root).as_posix())
    return found
