"""Runs one step of an adapter rollout, or cleans up after an execution that ended badly."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import boto3
from botocore.config import Config

from mangaassist.adapters.rollout.env import RolloutEnv
from mangaassist.adapters.rollout.steps import Steps


def handler(event: Mapping[str, Any], _context: object) -> dict[str, Any]:
    return _steps().handle(event)


@cache
def _steps() -> Steps:
    create: Any = boto3.client
    return Steps(RolloutEnv.from_env(), lambda service, **options: create(service, config=Config(**options)))
