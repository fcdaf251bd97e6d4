import pytest

from mangaassist.aws.http import AwsHttp


@pytest.fixture
async def http():
    async with AwsHttp() as http:
        yield http
