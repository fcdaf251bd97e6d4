"""`status` for an environment on AWS. botocore checks each stubbed answer against the service's model."""

from datetime import UTC, datetime
from types import SimpleNamespace

import boto3
import pytest
from botocore.stub import Stubber

from mangaassist.cli import status
from mangaassist.cli.context import Context
from mangaassist.config.names import Output, Stack, stack_name
from mangaassist.deployment import Deployment

NOW = datetime(2026, 1, 1, tzinfo=UTC)
OUTPUTS = {
    Output.ENDPOINT: "mangaassist-prod",
    Output.ENDPOINT_CONFIG: "new",
    Output.WEBSOCKET_URL: "wss://x",
}


def unhealthy(*, chat_stack="UPDATE_COMPLETE", endpoint_config="new", tasks=2):
    clients = {name: boto3.client(name) for name in ("cloudformation", "sagemaker", "ecs")}
    cloudformation, sagemaker, ecs = stubs = [Stubber(client) for client in clients.values()]
    states = dict.fromkeys(Stack, "CREATE_COMPLETE") | {Stack.CHAT: chat_stack}
    stacks = [
        {"StackName": stack_name("prod", s), "StackStatus": states[s], "CreationTime": NOW} for s in Stack
    ]
    service = {
        "LogicalResourceId": "Service",
        "PhysicalResourceId": "arn:aws:ecs:us-east-1:111122223333:service/shop/chat",
        "ResourceType": "AWS::ECS::Service",
        "ResourceStatus": "CREATE_COMPLETE",
        "LastUpdatedTimestamp": NOW,
    }
    endpoint = {
        "EndpointName": "mangaassist-prod",
        "EndpointArn": "arn:aws:sagemaker:us-east-1:111122223333:endpoint/mangaassist-prod",
        "EndpointConfigName": endpoint_config,
        "EndpointStatus": "InService",
        "CreationTime": NOW,
        "LastModifiedTime": NOW,
    }
    for stack in stacks:
        cloudformation.add_response("describe_stacks", {"Stacks": [stack]}, {"StackName": stack["StackName"]})
    cloudformation.add_response("list_stack_resources", {"StackResourceSummaries": [service]})
    sagemaker.add_response("describe_endpoint", endpoint)
    counts = {"services": [{"runningCount": tasks, "desiredCount": 2}]}
    ecs.add_response("describe_services", counts, {"cluster": "shop", "services": ["chat"]})
    for stub in stubs:
        stub.activate()

    context = Context("prod", json=True)
    context.deployment = Deployment(
        context.config, OUTPUTS, SimpleNamespace(client=lambda name, **_: clients[name])
    )
    result = status.run(None, context)
    names = [each["name"] for each in result.data["services"] if not each["healthy"]]
    assert (result.ok, result.data["websocket_url"]) == (not names, "wss://x")
    return names


@pytest.mark.parametrize(
    ("state", "names"),
    [
        ({}, []),
        ({"chat_stack": "UPDATE_ROLLBACK_COMPLETE"}, ["MangaAssist-prod-Chat"]),
        ({"endpoint_config": "old"}, ["model"]),
        ({"tasks": 1}, ["orchestrator"]),
    ],
)
def test_each_part_that_is_not_as_deployed_is_named(state, names):
    assert unhealthy(**state) == names
