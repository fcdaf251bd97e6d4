"""Turn any failure into what the shopper is told, and count it once."""

import logging

from mangaassist.aws.dynamo import StoreError
from mangaassist.chat.protocol import ChatError, Code
from mangaassist.telemetry.logs import fields
from mangaassist.telemetry.metrics import Metric, Metrics

log = logging.getLogger(__name__)


def explain(error: BaseException, metrics: Metrics) -> ChatError:
    if isinstance(error, ChatError):
        return error
    if isinstance(error, StoreError):
        log.warning("DynamoDB failed", extra=fields(cause=str(error)))
        metrics.count(Metric.STORE_FAILURES)
        return ChatError(Code.UNAVAILABLE, "The chat's storage cannot be reached. Try again shortly.", 3)
    log.error("unexpected failure", exc_info=error)
    return ChatError(Code.INTERNAL, "Something went wrong on our side. Try again.", 3)
