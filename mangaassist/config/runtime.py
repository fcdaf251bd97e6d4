"""The base of each component's environment variables.

A stack builds the component's model and calls `to_env`; the component calls `from_env`. One class is
thus both ends of the wiring, and a missing variable fails before any work begins.
"""

import json
import os
from collections.abc import Mapping
from typing import Self

from pydantic import ValidationError

from mangaassist.config.section import Section
from mangaassist.errors import ConfigError

PREFIX = "MANGAASSIST_"


class RuntimeEnv(Section):
    """Field `chat_table` is `MANGAASSIST_CHAT_TABLE`. Text travels as it is, anything else as JSON."""

    @classmethod
    def variable(cls, field: str) -> str:
        return PREFIX + field.upper()

    def to_env(self) -> dict[str, str]:
        return {
            self.variable(key): value if self._is_text(key) else json.dumps(value, separators=(",", ":"))
            for key, value in self.model_dump(mode="json").items()
            if value is not None
        }

    @classmethod
    def from_env(cls, environ: Mapping[str, str] = os.environ) -> Self:
        values = {}
        for key in cls.model_fields:
            if (raw := environ.get(cls.variable(key))) is not None:
                try:
                    values[key] = raw if cls._is_text(key) else json.loads(raw)
                except json.JSONDecodeError as error:
                    raise ConfigError(f"{cls.variable(key)} must be JSON: {error}.") from None
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            problems = (f"{cls.variable(str(e['loc'][0]))}: {e['msg']}" for e in error.errors() if e["loc"])
            raise ConfigError("; ".join(problems) or str(error)) from None

    @classmethod
    def _is_text(cls, field: str) -> bool:
        return cls.model_fields[field].annotation in (str, str | None)
