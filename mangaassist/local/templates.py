"""Synthesized templates, with CloudFormation's intrinsic functions evaluated."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from mangaassist.errors import MangaAssistError


class WiringError(MangaAssistError):
    """The stacks declare something that cannot work."""

    def __init__(self, problem: str) -> None:
        super().__init__(f"The stacks are wired wrongly: {problem}. Fix it under stacks/.")


@dataclass(frozen=True, eq=False)
class Resource:
    stack: str
    id: str
    type: str
    properties: dict[str, Any]
    """As written, with intrinsics."""


class Templates:
    def __init__(
        self,
        templates: Mapping[str, Any],
        pseudo: Mapping[str, str],
        attribute: Callable[[Resource, str], str],
    ) -> None:
        """`attribute` gives a resource's `Ref` or one of its attributes."""
        self._templates, self._pseudo, self._attribute = templates, pseudo, attribute
        self._resources = {
            (stack, name): Resource(stack, name, body["Type"], body.get("Properties", {}))
            for stack, template in templates.items()
            for name, body in template.get("Resources", {}).items()
        }

    @classmethod
    def load(cls, folder: Path, pseudo: Mapping[str, str], attribute: Callable[[Resource, str], str]) -> Self:
        files = sorted(folder.glob("*.template.json"))
        return cls(
            {file.name.partition(".")[0]: json.loads(file.read_bytes()) for file in files}, pseudo, attribute
        )

    def all(self, kind: str) -> list[Resource]:
        return [resource for resource in self._resources.values() if resource.type == f"AWS::{kind}"]

    def one(self, kind: str) -> Resource:
        if len(found := self.all(kind)) != 1:
            raise WiringError(f"there are {len(found)} AWS::{kind} resources, and one is needed")
        return found[0]

    def get(self, resource: Resource, key: str, default: Any = ...) -> Any:
        """One property's value."""
        if key not in resource.properties and default is ...:
            raise WiringError(f"{resource.id} has no {key}")
        return self.resolve(resource.stack, resource.properties.get(key, default))

    def outputs(self) -> dict[str, str]:
        return {
            name: self.resolve(stack, output["Value"])
            for stack, template in self._templates.items()
            for name, output in template.get("Outputs", {}).items()
        }

    def resolve(self, stack: str, value: Any) -> Any:
        if isinstance(value, list):
            return [self.resolve(stack, each) for each in value]
        if not isinstance(value, dict):
            return value
        if len(value) == 1 and ((name := next(iter(value))) == "Ref" or name.startswith("Fn::")):
            return self._evaluate(stack, name, self.resolve(stack, value[name]))
        return {key: self.resolve(stack, each) for key, each in value.items()}

    def _evaluate(self, stack: str, function: str, argument: Any) -> Any:
        match function, argument:
            case "Ref", name:
                return self._lookup(stack, name)
            case "Fn::GetAtt", [name, attribute]:
                return self._lookup(stack, f"{name}.{attribute}")
            case "Fn::Join", [separator, parts]:
                return separator.join(map(str, parts))
            case "Fn::Split", [separator, text]:
                return text.split(separator)
            case "Fn::Select", [index, values]:
                return values[int(index)]
            case "Fn::Sub", str(text):
                return self._evaluate(stack, function, [text, {}])
            case "Fn::Sub", [text, values]:
                return re.sub(r"\$\{(\w.*?)}", lambda m: values.get(m[1]) or self._lookup(stack, m[1]), text)
            case "Fn::GetStackOutput", {"StackName": other, "OutputName": name}:
                return self._output(name, lambda at, key, _: (at, key) == (other, name))
            case "Fn::ImportValue", name:
                return self._output(name, lambda _, __, body: body.get("Export", {}).get("Name") == name)
        raise WiringError(f"{stack} uses {function}, which the local deployment cannot evaluate")

    def _lookup(self, stack: str, reference: str) -> str:
        name, _, attribute = reference.partition(".")
        if name in self._pseudo:
            return self._pseudo[name]
        if name == "AWS::StackName":
            return stack
        if (stack, name) not in self._resources:
            raise WiringError(f"{stack} refers to {name}, which it does not declare")
        return self._attribute(self._resources[stack, name], attribute or "Ref")

    def _output(self, name: str, matches: Callable[[str, str, Any], bool]) -> Any:
        for stack, template in self._templates.items():
            for key, body in template.get("Outputs", {}).items():
                if matches(stack, key, body):
                    return self.resolve(stack, body["Value"])
        raise WiringError(f"no stack has the output {name}")
