"""The laptop follows the templates, so a mistake in a stack shows here too."""

import shutil

import pytest

from mangaassist.config import paths
from mangaassist.config.load import load_config
from mangaassist.local.addresses import Addresses
from mangaassist.local.cloud import Cloud
from mangaassist.local.standins.events import matches
from mangaassist.local.synthesis import synthesize
from mangaassist.local.templates import WiringError
from mangaassist.local.wiring import Wiring


@pytest.fixture(scope="module")
def templates(tmp_path_factory):
    lock = tmp_path_factory.mktemp("home") / "artifacts.lock.json"
    return synthesize(load_config("local"), paths.project_root(), lock, print)


@pytest.fixture
def wire(templates, tmp_path):
    def edited(old="", new=""):
        chat = next(shutil.copytree(templates, tmp_path / "edited").glob("*-Chat.template.json"))
        assert old in chat.read_text()
        chat.write_text(chat.read_text().replace(old, new))
        return Wiring(Cloud(chat.parent, "us-east-1", Addresses(tmp_path, False)), paths.project_root(), {})

    return edited


def test_services_get_local_addresses_and_never_the_users_credentials(wire, monkeypatch):
    monkeypatch.setenv("AWS_SESSION_TOKEN", "real")
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "real")
    wiring = wire()
    for service in (*wiring.orchestrators(), *wiring.functions(), wiring.model("model-1", {})):
        assert "real" not in service.env.values()
        urls = [value for name, value in service.env.items() if "_URL" in name]
        assert urls
        assert all(url.startswith(("http://127.0.0.1:", "redis://127.0.0.1:")) for url in urls)


def test_the_gateway_maps_what_the_template_says(wire):
    api = wire("context.authorizer.principalId", "context.authorizer.sub").api()
    assert {key: route.path for key, route in api.routes.items()} == {
        "$connect": "/connect",
        "$disconnect": "/disconnect",
        "$default": "/message",
    }
    assert api.routes["$default"].headers["shopper"] == "context.authorizer.sub"
    assert api.authorizer.identity_sources == ("route.request.querystring.token",)


@pytest.mark.parametrize(
    ("old", "new", "says"),
    [
        ('"AutoDeploy": true', '"AutoDeploy": false', "no deployment"),
        ('"VPC_LINK"', '"INTERNET"', "through the VPC link"),
        ('"DNSName"', '"LoadBalancerName"', "to the load balancer"),
        ('"0.0.0.0"', '"127.0.0.1"', "does not listen"),
        ('"OutputName": "', '"OutputName": "Gone', "no stack has the output"),
    ],
)
def test_a_wiring_mistake_stops_the_start(wire, old, new, says):
    wiring = wire(old, new)
    with pytest.raises(WiringError, match=says):
        wiring.api()
        wiring.orchestrators()


def test_an_event_matches_a_rule_only_in_every_field():
    pattern = {"source": ["aws.states"], "detail": {"status": ["FAILED", "ABORTED"]}}
    assert matches(pattern, {"source": "aws.states", "detail": {"status": "ABORTED", "name": "x"}})
    assert not matches(pattern, {"source": "aws.states", "detail": {"status": "SUCCEEDED"}})
    assert not matches(pattern, {"source": "aws.states"})
