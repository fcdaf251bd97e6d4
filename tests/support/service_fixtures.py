"""Real servers for the whole test session, installed on first use. Tests share them, so use unique names."""

import os
from dataclasses import dataclass

import pytest


@dataclass(frozen=True)
class Emulator:
    url: str

    def client(self, service, **options):
        import boto3

        return boto3.client(service, endpoint_url=self.url, **options)

    def deployment(self, config, outputs, **endpoints):
        """A `Deployment` whose clients reach the emulator."""
        import boto3

        from mangaassist.deployment import Deployment

        return Deployment(config, outputs, boto3.Session(), {"*": self.url, **endpoints})


@pytest.fixture(scope="session")
def aws(tmp_path_factory):
    """ministack. `AWS_ENDPOINT_URL` points to it during each test that uses this fixture, and only then.

    A fixture wider than one test runs without the variable: use `aws.client(service)` there.
    """
    from mangaassist.local import processes, servers

    folder, port = tmp_path_factory.mktemp("aws"), processes.free_port()
    with processes.running(servers.emulator(port, folder), folder / "log"):
        yield Emulator(servers.http_url(port))


@pytest.fixture(autouse=True)
def _aws_endpoint(request):
    if "aws" not in request.fixturenames:
        yield
        return
    os.environ["AWS_ENDPOINT_URL"] = request.getfixturevalue("aws").url
    yield
    os.environ.pop("AWS_ENDPOINT_URL", None)


@pytest.fixture(scope="session")
def redis_url(tmp_path_factory):
    from mangaassist.local import installs, processes, servers

    folder = tmp_path_factory.mktemp("redis")
    service = servers.redis(installs.redis_server(print), processes.free_port(), folder)
    with processes.running(service, folder / "log"):
        yield service.health


@pytest.fixture(scope="session")
def opensearch_url(tmp_path_factory):
    from mangaassist.local import installs, processes, servers

    folder, port = tmp_path_factory.mktemp("opensearch"), processes.free_port()
    service = servers.opensearch(installs.opensearch_prefix(print), port, folder / "node")
    try:
        with processes.running(service, folder / "log"):
            yield servers.http_url(port)
    finally:
        servers.return_opensearch_data(folder / "node")
