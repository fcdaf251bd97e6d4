"""Confirm that the endpoint runs the wanted config. After a rollback it also reads `InService`."""

import time
from collections.abc import Mapping
from typing import Any

from mangaassist.config.names import Output
from mangaassist.deployment import Deployment
from mangaassist.errors import MangaAssistError
from mangaassist.progress import Progress

POLL_SECONDS = 15
PATIENCE_SECONDS = 2 * 3600
_CHANGING = ("Creating", "Updating", "SystemUpdating", "RollingBack")


def endpoint_problem(described: Mapping[str, Any], wanted: str) -> str | None:
    name, status, running = (
        described[key] for key in ("EndpointName", "EndpointStatus", "EndpointConfigName")
    )
    if status == "InService" and running == wanted:
        return None
    if status == "InService":
        state = f"The update of {name} was rolled back: it still serves {running}, not {wanted}."
    else:
        state = f"The endpoint {name} is {status}."
    reason = described.get("FailureReason") or "none given"
    return f"{state} SageMaker's reason: {reason}\nIts container's log: /aws/sagemaker/Endpoints/{name}"


def confirm_endpoint(deployment: Deployment, progress: Progress) -> str:
    """Wait until the endpoint has settled, and return its config's name. Nothing is changed."""
    sagemaker = deployment.client("sagemaker")
    name, wanted = deployment.output(Output.ENDPOINT), deployment.output(Output.ENDPOINT_CONFIG)
    deadline, shown = time.monotonic() + PATIENCE_SECONDS, None
    while (described := sagemaker.describe_endpoint(EndpointName=name))["EndpointStatus"] in _CHANGING:
        if time.monotonic() > deadline:
            break
        if described["EndpointStatus"] != shown:
            shown = described["EndpointStatus"]
            progress(f"  {name} is {shown}")
        time.sleep(POLL_SECONDS)
    if problem := endpoint_problem(described, wanted):
        raise MangaAssistError(problem)
    return wanted
