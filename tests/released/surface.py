"""Describe what a release offers to programs: its names, arguments, flags and settings.

To record a release, run this file with that release installed, in its checkout:

    python PATH/TO/surface.py > surface.json
"""

import argparse
import ast
import dataclasses
import importlib
import inspect
import json
import sys
from pathlib import Path

from pydantic import BaseModel

TOPS = ("mangaassist", "stacks", "lambdas", "containers", "quantize")
HEAVY = {"torch", "transformers", "vllm", "peft", "llmcompressor", "awq", "sagemaker", "cpu_caching"}
"""Modules that import these run in an environment of their own."""


def parameters(function):
    """In order, as in `a`, `b=` (optional), `*args`, `*` (the rest go by name) and `**options`."""
    try:
        signature = inspect.signature(function)
    except (TypeError, ValueError):
        return None
    words, by_name = [], False
    for each in signature.parameters.values():
        if each.kind == each.KEYWORD_ONLY and not by_name:
            words.append("*")
        by_name |= each.kind in (each.KEYWORD_ONLY, each.VAR_POSITIONAL)
        stars = {each.VAR_POSITIONAL: "*", each.VAR_KEYWORD: "**"}.get(each.kind, "")
        words.append(f"{stars}{each.name}{'' if each.default is each.empty else '='}")
    return " ".join(words)


def fields(cls):
    if issubclass(cls, BaseModel):
        return list(cls.model_fields)
    return [field.name for field in dataclasses.fields(cls)] if dataclasses.is_dataclass(cls) else []


def _defined(body):
    for node in body:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            names = [node.name]
        else:
            targets = [*getattr(node, "targets", ()), getattr(node, "target", None)]
            names = [
                each.id for top in targets if top for each in ast.walk(top) if isinstance(each, ast.Name)
            ]
        yield from ((name, node) for name in names if not name.startswith("_"))


def _names(owner, body, prefix=""):
    for name, node in _defined(body):
        is_field = inspect.isclass(owner) and name in fields(owner)
        if is_field or hasattr(owner, name):
            declared = isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef)
            yield prefix + name, parameters(getattr(owner, name)) if declared else None
            if isinstance(node, ast.ClassDef):
                yield from _names(getattr(owner, name), node.body, f"{prefix}{name}.")


def modules():
    found = {}
    for path in sorted(path for top in TOPS for path in Path(top).rglob("*.py")):
        if path.stem == "__main__" or "_compat" in path.parts:
            continue
        name = ".".join(path.with_suffix("").parts).removesuffix(".__init__")
        try:
            module = importlib.import_module(name)
        except ModuleNotFoundError as error:
            if error.name.partition(".")[0] not in HEAVY:
                raise
        else:
            found[name] = dict(_names(module, ast.parse(path.read_bytes()).body))
    return found


def flags():
    from mangaassist.cli.main import COMMANDS

    def words(parser, command):
        yield command
        for action in parser._actions:
            if isinstance(action, argparse._SubParsersAction):
                for name, inner in action.choices.items():
                    yield from words(inner, f"{command} {name}")
            else:
                for option in action.option_strings or [action.dest.upper()]:
                    yield f"{command} {option}"
                    yield from (f"{command} {option} {choice}" for choice in action.choices or ())

    found = []
    for command in COMMANDS:
        parser = argparse.ArgumentParser(add_help=False)
        importlib.import_module(f"mangaassist.cli.{command}").configure(parser)
        found += words(parser, command)
    return found


def settings():
    from mangaassist.config.environment import Config
    from mangaassist.config.load import section_of

    def keys(model, path):
        for key, field in model.model_fields.items():
            yield path + key
            if section := section_of(field.annotation):
                yield from keys(section, f"{path}{key}.")

    return list(keys(Config, ""))


if __name__ == "__main__":
    sys.path[0] = ""
    print(json.dumps({"modules": modules(), "flags": flags(), "settings": settings()}, indent=1))
