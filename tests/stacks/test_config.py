"""Settings that AWS would refuse late in a deploy are refused when the file is read."""

import gzip
import json
from importlib.resources import files

import pytest

from mangaassist.config.infrastructure import GPU_ZONES
from mangaassist.config.load import load_config
from mangaassist.errors import ConfigError
from tests.stacks.conftest import ROOT
from tests.stacks.examples import SUBNETS, certificate

VPC = {"vpc_id": "vpc-0123456789abcdef0", "subnet_ids": SUBNETS}
NAME = {"name": "chat.example.com", "certificate_arn": certificate("us-east-1")}


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"network": {"cidr": "10.0.0.0/24"}}, "not a range from /16 to /20"),
        ({"network": {"cidr": "ten"}}, "network.cidr"),
        ({"network": {"nat_gateways": 3}}, "at most one for each of the 2 zones"),
        ({"network": {"zone_ids": ["us-east-1a", "us-east-1b"]}}, "network.zone_ids.0"),
        ({"network": {"zone_ids": ["use1-az1", "use1-az1"]}}, "twice"),
        ({"network": {"existing": VPC, "cidr": "10.1.0.0/16"}}, "describes a new VPC"),
        ({"network": {"existing": VPC | {"subnet_ids": SUBNETS[:1]}}}, "at least 2"),
        ({"auth": {"issuer": "https://id.example.com"}}, "audiences: name at least one"),
        ({"auth": {"issuer": "http://id.example.com", "audiences": ["a"]}}, "auth.issuer"),
        ({"auth": {"audiences": ["shop"]}}, "Set issuer, or remove them"),
        ({"domain": {"page": NAME | {"certificate_arn": certificate("eu-west-1")}}}, "us-east-1 only"),
        ({"domain": {"page": NAME, "websocket": NAME}}, "cannot share chat.example.com"),
        ({"domain": {"hosted_zone_id": "Z123"}}, "no name to hold"),
        ({"operations": {"create_gateway_role": True}}, "serves only gateway_logs"),
        ({"operations": {"alert_emails": ["oncall"]}}, "operations.alert_emails.0"),
        ({"orchestrator": {"cpu": 256, "memory_mib": 4096}}, "Fargate offers 512, 1024, 2048"),
        ({"orchestrator": {"min_tasks": 9}}, "must be at least min_tasks"),
        ({"cache": {"node_type": "t4g.micro"}}, "cache.node_type"),
        ({"search": {"instance_type": "t2.small.search"}}, "cannot encrypt"),
        ({"search": {"volume_gib": 500}}, "at most 100 GiB"),
    ],
)
def test_it_is_refused_with_its_file_and_its_cause(overrides, message):
    with pytest.raises(ConfigError, match=r"^config/dev\.yaml: ") as refusal:
        load_config("dev", ROOT, overrides)
    assert message in str(refusal.value)


@pytest.mark.parametrize("region", GPU_ZONES)
def test_default_zones_offer_the_default_gpu(region):
    """By moto's copy of EC2's instance type offerings."""
    folder = files("moto") / "ec2/resources/instance_type_offerings/availability-zone-id"
    offerings = json.loads(gzip.decompress((folder / f"{region}.json.gz").read_bytes()))
    assert set(GPU_ZONES[region]) <= {o["Location"] for o in offerings if o["InstanceType"] == "g5.xlarge"}
