"""EventBridge's part in a rollout: the emulator's Step Functions does not announce how executions end."""

import json
import logging
import time
from pathlib import Path
from typing import Any

from botocore.exceptions import BotoCoreError, ClientError

from mangaassist.deployment import Deployment
from mangaassist.local.cloud import Cloud

log = logging.getLogger(__name__)


def matches(pattern: dict[str, Any], event: Any) -> bool:
    """EventBridge's exact matching: each field of the event is one of the values listed for it."""
    return isinstance(event, dict) and all(
        matches(wanted, event.get(key)) if isinstance(wanted, dict) else event.get(key) in wanted
        for key, wanted in pattern.items()
    )


class Announcer:
    def __init__(self, cloud: Cloud, deployment: Deployment, record: Path) -> None:
        templates = cloud.templates
        self._machines = [
            cloud.attribute(each, "Arn") for each in templates.all("StepFunctions::StateMachine")
        ]
        self._rules = [
            (templates.get(rule, "EventPattern"), target["Arn"])
            for rule in templates.all("Events::Rule")
            if "EventPattern" in rule.properties
            for target in templates.get(rule, "Targets", [])
            if target["Arn"].startswith("arn:aws:lambda:")
        ]
        self._states = deployment.client("stepfunctions", retries={"total_max_attempts": 1})
        self._lambda = deployment.client("lambda")
        self._record = record
        self._announced = set(record.read_text().split()) if record.exists() else set()

    def run(self) -> None:
        while True:
            try:
                self.announce_ended()
            except (BotoCoreError, ClientError) as error:
                log.warning("Ended executions will be announced later: %s", error)
                time.sleep(3)
            time.sleep(1)

    def announce_ended(self) -> None:
        for machine in self._machines:
            for execution in self._states.list_executions(stateMachineArn=machine)["executions"]:
                arn = execution["executionArn"]
                if execution["status"] != "RUNNING" and arn not in self._announced and self._deliver(arn):
                    self._announced.add(arn)
                    self._record.write_text("\n".join(self._announced))

    def _deliver(self, arn: str) -> bool:
        execution = self._states.describe_execution(executionArn=arn)
        fields = ("executionArn", "stateMachineArn", "name", "status", "input", "error", "cause")
        event = {
            "source": "aws.states",
            "detail-type": "Step Functions Execution Status Change",
            "resources": [arn],
            "detail": {field: execution.get(field) for field in fields},
        }
        answers = [
            self._lambda.invoke(FunctionName=function, Payload=json.dumps(event))
            for pattern, function in self._rules
            if matches(pattern, event)
        ]
        return not any("FunctionError" in answer for answer in answers)
