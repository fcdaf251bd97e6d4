import calendar
import time

import pytest
from aiohttp import web
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from hypothesis import given
from hypothesis import strategies as st
from yarl import URL

from mangaassist.aws.dynamo import ConditionFailedError, Dynamo, StoreError, pack, unpack
from mangaassist.aws.http import AwsHttp, sign
from mangaassist.local.standins.web import serving


@pytest.mark.parametrize("token", [None, "session/token+="])
@pytest.mark.parametrize(
    ("service", "method", "url"),
    [
        ("execute-api", "POST", "https://a.execute-api.us-east-1.amazonaws.com/chat/@connections/Ab_c%3D"),
        ("dynamodb", "POST", "https://dynamodb.us-east-1.amazonaws.com/"),
        ("es", "GET", "https://vpc-a.es.amazonaws.com:443/titles/_search?size=3&filter_path=a%2Cb.c&empty="),
        ("sagemaker", "POST", "http://127.0.0.1:8080/endpoints/x/invocations-response-stream"),
    ],
)
def test_signatures_equal_botocore_s(service, method, url, token):
    credentials, headers, body = Credentials("id", "secret", token), {"Content-Type": "a/b"}, "巨".encode()
    reference = AWSRequest(method, url, headers, body)
    SigV4Auth(credentials, service, "us-east-1").add_auth(reference)
    now = calendar.timegm(time.strptime(reference.headers["X-Amz-Date"], "%Y%m%dT%H%M%SZ"))
    signed = sign(credentials, "us-east-1", service, method, URL(url, encoded=True), body, headers, now)
    assert signed["authorization"] == reference.headers["Authorization"]


@given(
    st.dictionaries(
        st.text(),
        st.recursive(
            st.none() | st.booleans() | st.integers() | st.floats(-1e20, 1e20) | st.text(),
            lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
            max_leaves=5,
        ),
        max_size=3,
    )
)
def test_values_survive_packing(values):
    assert unpack(pack(values)) == values


def refusal(code, status=400, **fields):
    return status, {"__type": f"com.amazonaws.dynamodb.v20120810#{code}", **fields}


@pytest.mark.parametrize(
    ("first", "raised", "calls"),
    [
        (refusal("ThrottlingException"), None, 2),
        (refusal("InternalServerError", 500), None, 2),
        (
            refusal("TransactionCanceledException", CancellationReasons=[{"Code": "TransactionConflict"}]),
            None,
            2,
        ),
        (refusal("AccessDeniedException"), StoreError, 1),
        (refusal("ConditionalCheckFailedException"), ConditionFailedError, 1),
    ],
)
async def test_only_passing_dynamodb_faults_are_retried(monkeypatch, first, raised, calls):
    seen = []

    async def answer(request):
        seen.append(request.headers["x-amz-target"])
        status, body = first if len(seen) == 1 else (200, {"Item": {}})
        return web.json_response(body, status=status)

    app = web.Application()
    app.router.add_post("/", answer)
    async with serving(app) as url:
        monkeypatch.setenv("AWS_ENDPOINT_URL", url)
        async with AwsHttp() as http:
            call = Dynamo(http, timeout=30).call("GetItem", TableName="t")
            if raised:
                with pytest.raises(raised):
                    await call
            else:
                assert await call == {"Item": {}}
    assert seen == ["DynamoDB_20120810.GetItem"] * calls
