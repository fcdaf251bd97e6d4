"""Reach an environment's account, and find out within seconds when that cannot be done."""

from collections.abc import Mapping
from typing import Any

import boto3
from botocore import exceptions as aws

from mangaassist.config.environment import Config
from mangaassist.deployment import Deployment, discover
from mangaassist.errors import MangaAssistError

QUICK: Mapping[str, Any] = {"connect_timeout": 3, "read_timeout": 5, "retries": {"total_max_attempts": 1}}
"""Client options for the first call. The SDK's own would wait for minutes on a dead network."""

_SIGN_IN = "Set AWS_PROFILE, or run `aws sso login`."


def connect(config: Config, profile: str | None = None, role: str | None = None) -> Deployment:
    session, _ = sign_in(config, profile, role)
    return discover(config, session)


def sign_in(config: Config, profile: str | None = None, role: str | None = None) -> tuple[boto3.Session, str]:
    """A session that works, and its account, which is the configured one."""
    try:
        session = boto3.Session(profile_name=profile, region_name=config.region)
        identity = Deployment(config, {}, session).client("sts", **QUICK).get_caller_identity()
        account: str = identity["Account"]
        if role:
            session, account = _assume(config, session, role), role.split(":")[4]
    except (aws.ConnectionError, aws.HTTPClientError) as error:
        raise MangaAssistError(
            f"AWS cannot be reached in {config.region}: {error}. "
            "Check the network, HTTPS_PROXY and the region's name."
        ) from None
    except aws.ClientError as error:
        reason = error.response.get("Error", {}).get("Message")
        raise MangaAssistError(
            f"AWS refused the credentials for {config.name}: {reason} {_SIGN_IN}"
        ) from None
    except aws.BotoCoreError as error:
        raise MangaAssistError(f"No usable AWS credentials for {config.name}: {error}. {_SIGN_IN}") from None
    if config.account not in (None, account):
        raise MangaAssistError(
            f"The credentials belong to account {account}, but config/{config.name}.yaml names "
            f"{config.account}. Set AWS_PROFILE to a profile of that account."
        )
    return session, account


def error_code(error: aws.ClientError) -> str:
    return error.response.get("Error", {}).get("Code", "")


def _assume(config: Config, session: boto3.Session, role: str) -> boto3.Session:
    sts = Deployment(config, {}, session).client("sts", **QUICK)
    keys = sts.assume_role(RoleArn=role, RoleSessionName="mangaassist-promote")["Credentials"]
    return boto3.Session(keys["AccessKeyId"], keys["SecretAccessKey"], keys["SessionToken"], config.region)
