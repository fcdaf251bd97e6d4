"""The local model, from its hub id to a chat on 4-bit weights."""

import json
import subprocess
import sys

import pytest

from mangaassist.local import lifecycle


def mangaassist(*arguments):
    return json.loads(subprocess.check_output([sys.executable, "-m", "mangaassist", "--json", *arguments]))


@pytest.mark.slow
@pytest.mark.engine
@pytest.mark.timeout(3600)
def test_awq_beats_rounding_and_is_served_with_an_adapter_on_top(tmp_path, monkeypatch):
    (tmp_path / "patient.yaml").write_text("timeouts: {first_token: 200, between_tokens: 100, retrieval: 15}")
    monkeypatch.setenv("MANGAASSIST_OVERRIDES", str(tmp_path / "patient.yaml"))
    monkeypatch.setenv("MANGAASSIST_HOME", str(home := tmp_path / "home"))
    quality = mangaassist("quantize")["manifest"]["quality"]
    assert quality["base"]["original"] < quality["base"]["quantized"] < quality["round_to_nearest"]
    try:
        mangaassist("up", "--detach")
        reply = mangaassist("chat", "Recommend a scary horror manga.")
    finally:
        lifecycle.stop(home)
    assert "compressed-tensors" in "".join(log.read_text() for log in home.glob("logs/model*"))
    assert reply["adapter"].startswith("horror-v1-")
    assert any(source["title"] in reply["text"] for source in reply["sources"])
