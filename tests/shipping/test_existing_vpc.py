"""Against moto, whose EC2 has AWS's own table of instance types by zone."""

import boto3
import pytest

from mangaassist.config.load import load_config
from mangaassist.deployment import Deployment
from mangaassist.release.checks.network import zones
from tests.shipping.conftest import ROOT


@pytest.fixture(scope="module")
def ec2():
    from moto import mock_aws

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MOTO_EC2_LOAD_DEFAULT_AMIS", "false")
        with mock_aws():
            yield boto3.Session().client("ec2")


def make_vpc(ec2, zone_ids=("use1-az1", "use1-az2"), way_out="nat"):
    vpc = ec2.create_vpc(CidrBlock="10.0.0.0/16")["Vpc"]["VpcId"]
    subnets = [
        ec2.create_subnet(VpcId=vpc, CidrBlock=f"10.0.{n}.0/24", AvailabilityZoneId=zone)["Subnet"][
            "SubnetId"
        ]
        for n, zone in enumerate(zone_ids)
    ]
    table = ec2.create_route_table(VpcId=vpc)["RouteTable"]["RouteTableId"]
    for subnet in subnets:
        ec2.associate_route_table(RouteTableId=table, SubnetId=subnet)
    route = {"RouteTableId": table, "DestinationCidrBlock": "0.0.0.0/0"}
    if way_out == "nat":
        nat = ec2.create_nat_gateway(SubnetId=subnets[0])["NatGateway"]
        ec2.create_route(**route, NatGatewayId=nat["NatGatewayId"])
    elif way_out == "internet":
        ec2.create_route(
            **route, GatewayId=ec2.create_internet_gateway()["InternetGateway"]["InternetGatewayId"]
        )
    return {"vpc_id": vpc, "subnet_ids": subnets}


def failures(existing):
    config = load_config("dev", ROOT, {"network": {"existing": existing} if existing else {}})
    return " ".join(f.detail for f in zones(Deployment(config, {}, boto3.Session())) if f.status != "ok")


def test_the_default_zones_and_a_private_vpc_pass(ec2):
    assert failures(None) == failures(make_vpc(ec2)) == ""


@pytest.mark.parametrize(
    ("vpc", "says"),
    [
        ({"zone_ids": ("use1-az1", "use1-az3")}, "g5.xlarge is not offered in use1-az3"),
        ({"zone_ids": ("use1-az1", "use1-az1")}, "share a zone"),
        ({"way_out": "internet"}, "no route to a NAT gateway"),
        ({"way_out": None}, "no route to a NAT gateway"),
    ],
)
def test_a_vpc_that_could_not_carry_replies_fails(ec2, vpc, says):
    assert says in failures(make_vpc(ec2, **vpc))


def test_subnets_of_another_vpc_fail(ec2):
    assert "has no subnet" in failures(make_vpc(ec2) | {"vpc_id": make_vpc(ec2)["vpc_id"]})


def test_a_private_execute_api_endpoint_fails(ec2):
    vpc = make_vpc(ec2)
    ec2.create_vpc_endpoint(
        VpcId=vpc["vpc_id"],
        ServiceName="com.amazonaws.us-east-1.execute-api",
        VpcEndpointType="Interface",
        PrivateDnsEnabled=True,
    )
    assert "every reply would get 403" in failures(vpc)
