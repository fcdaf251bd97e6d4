"""Log groups that expire."""

from dataclasses import dataclass

from aws_cdk import RemovalPolicy, aws_logs
from constructs import Construct

_RETENTION = {
    1: aws_logs.RetentionDays.ONE_DAY,
    3: aws_logs.RetentionDays.THREE_DAYS,
    7: aws_logs.RetentionDays.ONE_WEEK,
    14: aws_logs.RetentionDays.TWO_WEEKS,
    30: aws_logs.RetentionDays.ONE_MONTH,
    60: aws_logs.RetentionDays.TWO_MONTHS,
    90: aws_logs.RetentionDays.THREE_MONTHS,
    180: aws_logs.RetentionDays.SIX_MONTHS,
    365: aws_logs.RetentionDays.ONE_YEAR,
}


@dataclass(frozen=True)
class Logs:
    days: int
    removal: RemovalPolicy

    @property
    def retention(self) -> aws_logs.RetentionDays:
        return _RETENTION[self.days]

    def group(self, scope: Construct, name: str) -> aws_logs.LogGroup:
        """Left unnamed, so that one which outlived its stack cannot block the next deploy."""
        return aws_logs.LogGroup(scope, name, retention=self.retention, removal_policy=self.removal)
