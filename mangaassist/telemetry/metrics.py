"""Every metric that MangaAssist emits, printed in CloudWatch's embedded metric format."""

import json
import sys
import time
from collections.abc import Mapping
from enum import StrEnum

NAMESPACE = "MangaAssist"
ENVIRONMENT = "Environment"
ADAPTER = "Adapter"
"""Every metric has the dimension set {Environment}; those about one version also {Environment, Adapter}."""


class Metric(StrEnum):
    # The orchestrator's, by adapter version.
    CHATS = "Chats"
    ERRORS = "Errors"
    FALLBACKS = "Fallbacks"
    TIME_TO_FIRST_TOKEN = "TimeToFirstToken"
    TIME_PER_TOKEN = "TimePerToken"
    PROMPT_TOKENS = "PromptTokens"
    CACHED_TOKENS = "CachedTokens"
    CACHED_SHARE = "CachedTokenShare"
    COMPLETION_TOKENS = "CompletionTokens"
    HELPFUL = "FeedbackHelpful"
    UNHELPFUL = "FeedbackUnhelpful"
    # The orchestrator's, for the whole environment.
    BUSY = "RefusedBusy"
    RATE_LIMITED = "RefusedRateLimited"
    CACHE_FAILURES = "CacheFailures"
    SEARCH_FAILURES = "SearchFailures"
    STORE_FAILURES = "StoreFailures"
    CALLBACK_FAILURES = "CallbackFailures"
    # The model container's.
    ENGINE_WAITING = "EngineQueueDepth"
    ENGINE_RUNNING = "EngineRunning"
    ENGINE_KV_USE = "EngineKvUse"
    ENGINE_RESTARTS = "EngineRestarts"
    ADAPTER_LOAD_FAILURES = "AdapterLoadFailures"


_UNITS = {
    Metric.TIME_TO_FIRST_TOKEN: "Milliseconds",
    Metric.TIME_PER_TOKEN: "Milliseconds",
    Metric.ENGINE_KV_USE: "Percent",
    Metric.CACHED_SHARE: "Percent",
}


class Metrics:
    def __init__(self, environment: str) -> None:
        self._environment = environment

    def emit(self, values: Mapping[Metric, float], adapter: str | None = None) -> None:
        dimensions = [[ENVIRONMENT], [ENVIRONMENT, ADAPTER]] if adapter else [[ENVIRONMENT]]
        declared = [{"Name": metric, "Unit": _UNITS.get(metric, "Count")} for metric in values]
        line: dict[str, object] = {
            "_aws": {
                "Timestamp": int(time.time() * 1000),
                "CloudWatchMetrics": [
                    {"Namespace": NAMESPACE, "Dimensions": dimensions, "Metrics": declared}
                ],
            },
            ENVIRONMENT: self._environment,
            **({ADAPTER: adapter} if adapter else {}),
            **{metric.value: value for metric, value in values.items()},
        }
        sys.stdout.write(json.dumps(line, separators=(",", ":")) + "\n")
        sys.stdout.flush()

    def count(self, metric: Metric, adapter: str | None = None) -> None:
        self.emit({metric: 1}, adapter)
