"""Exemptions from cdk-nag's AwsSolutions rules, each on one resource and with its reason."""

import json
from collections.abc import Callable
from functools import partial
from typing import Any

import jsii
from aws_cdk import Acknowledgment, CfnResource, Stack, Validations
from cdk_nag import AwsSolutionsChecks
from constructs import IConstruct, IValidation

_PACK = "AwsSolutions-"
_PER_FINDING = ("IAM4", "IAM5")
"""These rules name each policy or wildcard in their id."""


def exempt(construct: IConstruct, rule: str, reason: str) -> None:
    """Exempt a construct's own resource; for IAM4 and IAM5, the roles and policies inside it."""
    if rule in _PER_FINDING:
        _once_resolved(construct, lambda: _exempt_findings(construct, rule, reason))
    else:
        _acknowledge(construct, _PACK + rule, reason)


def exempt_wildcard(role: IConstruct, arn: str, reason: str) -> None:
    """Exempt one wildcard of a role's policy, or of a managed policy, and no other."""

    def acknowledge() -> None:
        policy = role.node.try_find_child("DefaultPolicy") or role
        _acknowledge(policy, f"{_PACK}IAM5[Resource::{_flatten(Stack.of(role).resolve(arn))}]", reason)

    _once_resolved(role, acknowledge)


def exempt_cdk_helper(stack: Stack, id_prefix: str) -> None:
    """Exempt a Lambda function that the CDK adds to a stack, to do one step of a deploy."""
    for helper in stack.node.children:
        if helper.node.id.startswith(id_prefix):
            reason = "The CDK writes this function and its role, and only CloudFormation calls it."
            for rule in (*_PER_FINDING, "L1"):
                _once_resolved(helper, partial(_exempt_findings, helper, rule, reason))


def _exempt_findings(construct: IConstruct, rule: str, reason: str) -> None:
    inside = {child.node.path: child for child in construct.node.find_all()}
    for violation in AwsSolutionsChecks().validate_scope(construct).violations:
        if violation.rule_name.startswith(_PACK + rule):
            for found in violation.violating_resources:
                _acknowledge(inside[found.construct_path or ""], violation.rule_name, reason)


def _acknowledge(construct: IConstruct, rule: str, reason: str) -> None:
    resource = construct if isinstance(construct, CfnResource) else construct.node.default_child
    if resource is None:
        raise ValueError(f"{construct.node.path} is not one resource, so {rule} cannot be exempted on it")
    Validations.of(resource).acknowledge(Acknowledgment(id=rule, reason=reason))


def _once_resolved(construct: IConstruct, action: Callable[[], None]) -> None:
    """A finding's id spells out references to other stacks, which take shape only during synthesis."""
    construct.node.add_validation(_Deferred(action))


@jsii.implements(IValidation)
class _Deferred:
    def __init__(self, action: Callable[[], None]) -> None:
        self._action = action

    def validate(self) -> list[str]:
        self._action()
        return []


def _flatten(value: Any) -> str:
    """A template value as cdk-nag writes it in a finding's id."""
    match value:
        case str():
            return value.replace("${", "<").replace("}", ">")
        case {"Fn::Join": [str(separator), parts]}:
            return separator.join(map(_flatten, parts))
        case {"Fn::GetAtt": [resource, attribute]}:
            return f"<{resource}.{attribute}>"
        case {"Fn::ImportValue": name}:
            return _flatten(name)
        case {"Ref": name}:
            return f"<{name}>"
    return json.dumps(value, separators=(",", ":"))
