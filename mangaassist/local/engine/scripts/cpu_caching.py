"""Keep the end of a reply in the prefix cache, as the scheduler that vLLM uses on a GPU does.

The CPU's scheduler caches accepted drafts a step later, which never comes for a reply's last step.
"""

from typing import Any

from vllm.v1.core.sched.scheduler import Scheduler

_update = Scheduler._update_request_with_output


def install() -> None:
    Scheduler._update_request_with_output = _update_and_cache


def _update_and_cache(scheduler: Any, request: Any, *args: Any, **kwargs: Any) -> tuple[list[int], bool]:
    tokens, stopped = _update(scheduler, request, *args, **kwargs)
    if stopped:
        # The last token is never fed back, so it has no keys.
        computed = min(request.num_computed_tokens, request.num_tokens - 1)
        scheduler.kv_cache_manager.cache_blocks(request, computed)
    return tokens, stopped
