"""Write the configuration reference from the model: `make docs`."""

import json
from collections.abc import Iterator
from typing import Any, get_args, get_origin

from pydantic import BaseModel

from mangaassist.config.environment import Config
from mangaassist.config.load import MAX_BYTES, OVERRIDES, section_of

_OPENING = f"""\
# Configuration

An environment is one file, `config/NAME.yaml`, of at most {MAX_BYTES // 1024} KiB. It names only the keys
that differ from the defaults below. An unknown key, a wrong value or a contradiction is refused with its
file, its path and what is allowed, by the CLI (exit 2) and by `cdk synth` alike.

| Variable | Meaning |
|---|---|
| `{OVERRIDES}` | A YAML file whose keys are laid over the environment's. |
| `MANGAASSIST_PROJECT` | The project folder. By default the nearest one at or above the working folder. |
| `MANGAASSIST_HOME` | The local deployment's state. By default `.mangaassist/` in the project. |
| `MANGAASSIST_CACHE` | Downloads and builds. By default `mangaassist/` in your cache folder. |

`make docs` writes this page from the model in `mangaassist/config/`."""
_BOUNDS = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}
_LONGEST_DEFAULT = 60


def reference() -> str:
    return "\n\n".join((_OPENING, *_tables(Config, ""))) + "\n"


def _tables(model: type[BaseModel], path: str, about: str | None = None) -> Iterator[str]:
    schemas = model.model_json_schema()["properties"]
    rows, inner = [], []
    for key, field in model.model_fields.items():
        meaning = " ".join((field.description or "").split())
        if section := section_of(field.annotation):
            inner.append((section, f"{path}{key}{_member(field.annotation)}.", meaning))
        elif (model, key) != (Config, "name"):
            default = "required" if field.is_required() else _default(schemas[key])
            cells = (f"`{key}`", default, _allowed(schemas[key]), meaning)
            rows.append("| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |")
    yield f"## `{path.rstrip('.')}`" if path else "## Top level"
    if about:
        yield about
    if rows:
        yield "\n".join(("| Key | Default | Allowed | Meaning |", "|---|---|---|---|", *rows))
    for table in inner:
        yield from _tables(*table)


def _member(annotation: Any) -> str:
    origin = get_origin(annotation)
    if origin in (dict, list, tuple):
        return ".NAME" if origin is dict else "[]"
    return "".join(map(_member, get_args(annotation)))


def _default(schema: dict[str, Any]) -> str:
    if schema.get("default") in (None, [], {}):
        return ""
    text = json.dumps(schema["default"], ensure_ascii=False).strip('"')
    return f"`{text}`" if len(text) <= _LONGEST_DEFAULT else f"`{text[:_LONGEST_DEFAULT]}…`"


def _allowed(schema: dict[str, Any]) -> str:
    if "anyOf" in schema:
        return " or ".join(_allowed(option) for option in schema["anyOf"] if option.get("type") != "null")
    if "enum" in schema:
        return ", ".join(f"`{value}`" for value in schema["enum"])
    kinds = {"array": "list", "object": "mapping", "string": "text"}
    bounds = ", ".join(f"{sign} {schema[key]:g}" for key, sign in _BOUNDS.items() if key in schema)
    return f"{kinds.get(schema.get('type', ''), schema.get('type', ''))} {bounds}".strip()


if __name__ == "__main__":
    print(reference(), end="")
