"""The topic that alarms and rollouts report to, and how an alarm is made."""

from collections.abc import Sequence

from aws_cdk import Duration, RemovalPolicy, Stack
from aws_cdk import aws_cloudwatch as cloudwatch
from aws_cdk import aws_cloudwatch_actions as actions
from aws_cdk import aws_iam as iam
from aws_cdk import aws_kms as kms
from aws_cdk import aws_sns as sns
from aws_cdk import aws_sns_subscriptions as subscriptions
from constructs import Construct


class Alerts(Construct):
    def __init__(self, scope: Construct, name: str, *, environment: str, emails: Sequence[str]) -> None:
        super().__init__(scope, name)
        self._environment = environment
        # CloudWatch cannot use the key that AWS manages for SNS, and would drop every alarm silently.
        key = kms.Key(
            self,
            "Key",
            description="Encrypts MangaAssist's alerts",
            enable_key_rotation=True,
            pending_window=Duration.days(7),
            removal_policy=RemovalPolicy.DESTROY,
        )
        self.topic = sns.Topic(self, "Topic", master_key=key, enforce_ssl=True)
        for email in dict.fromkeys(emails):
            self.topic.add_subscription(subscriptions.EmailSubscription(email))

        # Enforcing TLS replaces the default topic policy, which is what let alarms publish.
        alarms = iam.ServicePrincipal("cloudwatch.amazonaws.com")
        self.topic.add_to_resource_policy(
            iam.PolicyStatement(
                principals=[alarms],
                actions=["sns:Publish"],
                resources=[self.topic.topic_arn],
                conditions={"StringEquals": {"aws:SourceAccount": Stack.of(self).account}},
            )
        )
        key.add_to_resource_policy(
            iam.PolicyStatement(
                principals=[alarms], actions=["kms:Decrypt", "kms:GenerateDataKey*"], resources=["*"]
            )
        )

    def alarm(
        self,
        scope: Construct,
        name: str,
        meaning: str,
        metric: cloudwatch.IMetric,
        *,
        threshold: float,
        periods: tuple[int, int] = (1, 1),
        below: bool = False,
    ) -> cloudwatch.Alarm:
        """Raised when the first of `periods`, out of the second, reach the threshold or fall below it."""
        compare, missing = cloudwatch.ComparisonOperator, cloudwatch.TreatMissingData
        alarm = cloudwatch.Alarm(
            scope,
            name,
            alarm_name=f"mangaassist-{self._environment}-{name}",
            alarm_description=f"{meaning} Runbook: docs/operations.md#{name.lower()}",
            metric=metric,
            threshold=threshold,
            comparison_operator=(
                compare.LESS_THAN_THRESHOLD if below else compare.GREATER_THAN_OR_EQUAL_TO_THRESHOLD
            ),
            datapoints_to_alarm=periods[0],
            evaluation_periods=periods[1],
            # A count of faults is absent when all is well; a gauge, when its source is gone.
            treat_missing_data=missing.BREACHING if below else missing.NOT_BREACHING,
        )
        alarm.add_alarm_action(actions.SnsAction(self.topic))
        return alarm
