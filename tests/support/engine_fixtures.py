"""The local deployment on real vLLM, started as a user starts it. Mark tests that use it `engine`."""

import json
import os
import subprocess
import sys

import pytest

# A test machine may be far slower than a laptop, and these tests are not about deadlines.
OVERRIDES = {"timeouts": {"first_token": 240, "between_tokens": 120, "retrieval": 15, "store": 15}}


def pytest_collection_modifyitems(items):
    """Whichever engine test comes first may have to install vLLM and train the demo adapters."""
    for item in items:
        if item.get_closest_marker("engine") and not item.get_closest_marker("timeout"):
            item.add_marker(pytest.mark.timeout(1800))


@pytest.fixture(scope="session")
def engine_python():
    from mangaassist.local.engine.install import install_engine

    return install_engine(print)


@pytest.fixture(scope="session")
def real(tmp_path_factory):
    """A `Harness` without the means to script faults. `versions` are the demo adapters."""
    from mangaassist.local.harness import Harness
    from mangaassist.local.standins.scripted import Script

    home = tmp_path_factory.mktemp("real")
    (home / "overrides.yaml").write_text(json.dumps(OVERRIDES))
    env = os.environ | {"MANGAASSIST_HOME": str(home), "MANGAASSIST_OVERRIDES": str(home / "overrides.yaml")}
    command = [sys.executable, "-m", "mangaassist"]
    try:
        subprocess.run([*command, "up", "--detach"], env=env, check=True)
        yield Harness(home, OVERRIDES, Script())
    finally:
        subprocess.run([*command, "down"], env=env, check=True)
