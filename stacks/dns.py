"""Route 53 records for the store's own host names."""

from aws_cdk import aws_route53 as route53
from constructs import Construct

CLOUDFRONT_ZONE = "Z2FDTNDATAQYW2"
"""The hosted zone of every CloudFront distribution."""


def alias(scope: Construct, name: str, *, zone_id: str, host: str, target: str, target_zone_id: str) -> None:
    route53.CfnRecordSet(
        scope,
        name,
        hosted_zone_id=zone_id,
        name=host,
        type="A",
        alias_target=route53.CfnRecordSet.AliasTargetProperty(dns_name=target, hosted_zone_id=target_zone_id),
    )
