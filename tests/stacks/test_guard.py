"""The guard against replacing or deleting a resource that holds data."""

import copy
import json
import subprocess
import sys

import pytest
from cfnlint.schema import PROVIDER_SCHEMA_MANAGER

from stacks.guard import FIXED_PROPERTIES, RELEASED, dangers
from tests.stacks.conftest import ROOT

TABLE, DOMAIN, POOL = "ChatTable7A2D1C24", "SearchDomainAB6007CD", "UsersPoolBFC35D3B"


def changed(template, name, **properties):
    template = copy.deepcopy(template)
    template["Resources"][name]["Properties"] |= properties
    return template


def guard(old, new):
    command = [sys.executable, "-m", "stacks.guard", old, new]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True)


@pytest.mark.parametrize("kind", FIXED_PROPERTIES)
def test_it_knows_every_property_that_cloudformation_cannot_update(kind):
    schema = PROVIDER_SCHEMA_MANAGER.get_resource_schema("us-east-1", kind).schema
    assert {path.split("/")[2] for path in schema.get("createOnlyProperties", ())} <= set(
        FIXED_PROPERTIES[kind]
    )


def test_every_resource_that_holds_data_is_released_and_in_a_stack_without_compute(dev):
    holders = {(r.stack, r.id) for r in dev.resources if r.body["Type"] in FIXED_PROPERTIES}
    page = dev.one("S3::Bucket", "Page")
    assert holders - {(page.stack, page.id)} == {
        (stack, name) for stack in RELEASED for name in RELEASED[stack]
    }


@pytest.mark.parametrize(
    ("name", "change"),
    [
        (TABLE, {"KeySchema": [{"AttributeName": "id", "KeyType": "HASH"}]}),
        (TABLE, {"TableName": "chats"}),
        (DOMAIN, {"DomainName": "catalog"}),
        (POOL, {"UsernameAttributes": ["phone_number"]}),
    ],
)
def test_a_replacement_is_found(prod, name, change):
    (danger,) = dangers(prod.raw["Data"], changed(prod.raw["Data"], name, **change))
    assert danger.startswith(name)
    assert f"replaced by an empty one, because {next(iter(change))} changed" in danger


def test_a_new_search_version_is_safe_only_with_the_upgrade_policy(prod):
    upgraded = changed(prod.raw["Data"], DOMAIN, EngineVersion="OpenSearch_3.7")
    assert list(dangers(prod.raw["Data"], upgraded)) == []
    del upgraded["Resources"][DOMAIN]["UpdatePolicy"]
    assert "EngineVersion changed" in next(dangers(prod.raw["Data"], upgraded))


def test_growing_from_dev_to_prod_is_safe_and_the_way_back_is_not(dev, prod):
    assert list(dangers(dev.raw["Data"], prod.raw["Data"])) == []
    assert len([d for d in dangers(prod.raw["Data"], dev.raw["Data"]) if "no longer be retained" in d]) == 4


def test_the_command_passes_an_unchanged_or_a_first_deploy(prod, tmp_path):
    assert guard(prod.folder, prod.folder).returncode == guard(tmp_path, prod.folder).returncode == 0


def test_the_command_fails_when_the_user_pool_would_go(prod, store):
    result = guard(prod.folder, store.folder)
    assert result.returncode == 1
    assert result.stdout == (
        f"MangaAssist-prod-Data: {POOL} (AWS::Cognito::UserPool) would be left behind, outside the stack.\n"
    )


def test_the_command_fails_when_a_whole_stack_would_go(dev, tmp_path):
    result = guard(dev.folder, tmp_path)
    assert result.returncode == 1
    assert f"{TABLE} (AWS::DynamoDB::Table) would be deleted." in result.stdout


@pytest.mark.parametrize(
    "content", ["", "[]", json.dumps({"Resources": {"A": 1}}), " " * 5_000_000], ids=range(4)
)
def test_the_command_explains_a_file_that_is_no_template(tmp_path, content):
    (tmp_path / "Data.template.json").write_text(content)
    result = guard(tmp_path, tmp_path)
    assert result.returncode == 2
    assert result.stderr.endswith("Fetch or synthesize it again.\n")
