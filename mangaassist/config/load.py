"""Read `config/NAME.yaml`, and say exactly what is wrong with it."""

import difflib
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, get_args

import yaml
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from mangaassist.config.environment import Config
from mangaassist.config.paths import project_root
from mangaassist.errors import ConfigError

MAX_BYTES = 256 * 1024
OVERRIDES = "MANGAASSIST_OVERRIDES"
"""Names a YAML file whose keys are laid over the environment's own."""
_NAME = re.compile(r"[a-z][a-z0-9-]{0,15}")


def load_config(name: str, root: Path | None = None, overrides: Mapping[str, Any] | None = None) -> Config:
    folder = (root or project_root()) / "config"
    known = sorted(path.stem for path in folder.glob("*.yaml") if _NAME.fullmatch(path.stem))
    if name not in known:
        raise ConfigError(
            f"Unknown environment {name!r}. Choose one of {', '.join(known)}, or add config/NAME.yaml, "
            "where NAME is up to 16 lower-case letters, digits and hyphens."
        )
    label = f"config/{name}.yaml"
    values = _read(folder / f"{name}.yaml", label)
    if extra := os.environ.get(OVERRIDES):
        values = _merge(values, _read(Path(extra), extra))
        label += f" with {extra}"
    values = _merge(values, overrides or {})
    if values.setdefault("name", name) != name:
        raise ConfigError(f"{label}: name: an environment is named by its file. Remove the key.")
    try:
        return Config.model_validate(values)
    except ValidationError as error:
        raise ConfigError("\n".join(f"{label}: {_explain(e)}" for e in error.errors())) from None


class _Loader(yaml.SafeLoader):
    """Refuses a repeated key, which YAML would silently let the last one win."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen: set[str] = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise yaml.MarkedYAMLError(None, None, f"{key.value} is set twice", key.start_mark)
                seen.add(key.value)
        return super().construct_mapping(node, deep)


def _read(path: Path, label: str) -> dict[str, Any]:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ConfigError(f"{label} is over the limit of {MAX_BYTES // 1024} KiB. Is it the right file?")
        values = yaml.load(path.read_bytes(), _Loader)
    except OSError as error:
        raise ConfigError(f"{label} cannot be read: {error.strerror}.") from None
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise ConfigError(f"{label}{line}: {error.problem}. Correct the YAML there.") from None
    except (yaml.YAMLError, ValueError, RecursionError):
        raise ConfigError(f"{label} is not readable as YAML. Save it as plain UTF-8 text.") from None
    if not isinstance(values, dict | None):
        raise ConfigError(f"{label} must hold `key: value` lines, such as `region: us-east-1`.")
    return values or {}


def _merge(base: Mapping[str, Any], top: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in top.items():
        below = merged.get(key)
        merged[key] = _merge(below, value) if isinstance(below, dict) and isinstance(value, dict) else value
    return merged


def _explain(error: ErrorDetails) -> str:
    location = error["loc"]
    path = ".".join(str(part) for part in location if part != "[key]")
    if error["type"] == "extra_forbidden":
        allowed = _keys_at(location[:-1])
        close = difflib.get_close_matches(str(location[-1]).lower(), allowed, n=1)
        hint = f" Did you mean {close[0]}?" if close else ""
        return f"{path}: unknown key.{hint} Allowed here: {', '.join(allowed)}."
    if error["type"] == "missing":
        return f"{path}: this key is required."
    if error["type"] == "model_type":
        return f"{path}: expected a section. Allowed keys: {', '.join(_keys_at(location))}."
    message = error["msg"].removeprefix("Value error, ").rstrip(".")
    if error["type"] != "value_error" and not isinstance(error["input"], dict | list):
        message += f", not {error['input']!r:.80}"
    return f"{path}: {message}." if path else f"{message}."


def _keys_at(location: tuple[int | str, ...]) -> list[str]:
    model: type[BaseModel] = Config
    for part in location:
        if isinstance(part, str) and part in model.model_fields:
            model = section_of(model.model_fields[part].annotation) or model
    return [key for key in model.model_fields if (model, key) != (Config, "name")]


def section_of(annotation: Any) -> type[BaseModel] | None:
    """The section that a field holds, alone or inside a list, a mapping or an optional."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(section_of, get_args(annotation))), None)
