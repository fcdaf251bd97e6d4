"""The whole local deployment on scripted engines: two orchestrators, two instances, the sample catalog.

`local` is a `mangaassist.local.harness.Harness`. The session shares one deployment, so use the `shopper`
fixture or other unique names, and put back any adapter route or catalog that a test changes.
"""

import uuid

import pytest

OVERRIDES = {
    "orchestrator": {"min_tasks": 2},
    "endpoint": {"min_instances": 2, "slots_per_instance": 200},
    "limits": {"chats_per_minute": 600},
    "timeouts": {"first_token": 5, "between_tokens": 4, "lease": 4, "retrieval": 2, "disconnect_grace": 3},
    "rollout": {"step_seconds": 1},
}


@pytest.fixture(scope="session")
def local_session(tmp_path_factory):
    from mangaassist.local.harness import scripted_deployment

    with scripted_deployment(tmp_path_factory.mktemp("home"), OVERRIDES) as harness:
        yield harness


@pytest.fixture
def local(local_session):
    """Every fault is undone after the test."""
    yield local_session
    local_session.heal()


@pytest.fixture
def shopper():
    return f"shopper-{uuid.uuid4().hex[:8]}"
