"""The orchestrator makes its own requests, so each is held to botocore's model of the service."""

import json
import re

import boto3
import botocore.session
import pytest
from botocore.validate import validate_parameters

from mangaassist.aws.http import AwsHttp


class _CapturedError(Exception):
    pass


def boto3_request(service, operation, endpoint, **parameters):
    def capture(request, **_):
        raise _CapturedError(request)

    client = boto3.client(service, endpoint_url=endpoint)
    client.meta.events.register("before-send", capture)
    with pytest.raises(_CapturedError) as captured:
        getattr(client, operation)(**parameters)
    return captured.value.args[0]


async def test_every_call_is_one_that_boto3_would_make(start_system, monkeypatch):
    calls, send = [], AwsHttp._signed

    def recording(self, service, method, url, body=b"", headers=None):
        calls.append((service, url, body, headers or {}))
        return send(self, service, method, url, body, headers)

    monkeypatch.setattr(AwsHttp, "_signed", recording)
    async with start_system() as system:
        shopper = await system.shopper()
        await shopper.prefer(["horror"])
        system.engine.change(fault="error")
        await shopper.ask("hello", "m1")
        system.engine.change(fault=None, token_seconds=0.2)
        await shopper.start()
        await shopper.until("token")
        await shopper.send({"action": "cancel", "id": "m1"})
        await shopper.until()
        await shopper.request("feedback", id="m1", helpful=True)
        await shopper.request("forget")
        callback_url = system.tasks[0].env.callback_url

    session, operations = botocore.session.get_session(), set()
    for service, _, body, headers in calls:
        if target := headers.get("x-amz-target"):
            model, (prefix, name) = session.get_service_model(service), target.split(".")
            assert prefix == model.metadata["targetPrefix"]
            assert headers["content-type"] == f"application/x-amz-json-{model.metadata['jsonVersion']}"
            validate_parameters(json.loads(body), model.operation_model(name).input_shape)
            assert_placeholders_match(json.loads(body))
            operations.add(name)
    assert operations >= {"TransactWriteItems", "UpdateItem", "BatchWriteItem", "Query", "DescribeEndpoint"}

    url = next(url for service, url, _, _ in calls if service == "execute-api")
    connection = url.rpartition("/")[2].replace("%3D", "=")
    post = ("apigatewaymanagementapi", "post_to_connection", callback_url)
    assert url == boto3_request(*post, ConnectionId=connection, Data=b"").url

    invocations = [call for call in calls if "/endpoints/" in call[1]]
    _, url, body, headers = invocations[0]
    invoke = ("sagemaker-runtime", "invoke_endpoint_with_response_stream", url.partition("/endpoints")[0])
    routing = headers["x-amzn-sagemaker-prefix-aware-id"]
    theirs = boto3_request(
        *invoke, EndpointName="test", Body=body, ContentType="application/json", PrefixAwareId=routing
    )
    assert (url, headers) == (theirs.url, {name: theirs.headers[name].decode() for name in headers})
    assert len({(call[2][:1024], *call[3].values()) for call in invocations}) == 1


def assert_placeholders_match(request):
    """DynamoDB refuses a name or a value that is missing, or given and unused. The emulator may not."""
    for write in request.get("TransactItems", []):
        assert_placeholders_match(*write.values())
    used = re.findall(r"[#:]\w+", " ".join(v for key, v in request.items() if key.endswith("Expression")))
    given = {*request.get("ExpressionAttributeNames", {}), *request.get("ExpressionAttributeValues", {})}
    assert set(used) == given
