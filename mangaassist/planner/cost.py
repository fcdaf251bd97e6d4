"""What the whole stack costs in a month, at on-demand prices."""

import math
from dataclasses import dataclass

from mangaassist.config.environment import Config
from mangaassist.config.hardware import NODE_PRICES
from mangaassist.planner.steady import Workload

HOURS_PER_MONTH = 730
SECONDS_PER_MONTH = HOURS_PER_MONTH * 3600
# What one chat uses besides the GPU. These are allowances, and together about a tenth of a small bill.
OTHER_FRAMES = 3
"""The message, its `ack` and its `done`."""
CONNECTED_MINUTES = 2
CALLBACK_GB = 3e-6
WRITE_UNITS = 16
READ_UNITS = 6
LOG_GB = 3e-6


@dataclass(frozen=True)
class Cost:
    instances: int
    chats_per_month: int
    items: dict[str, float]
    per_month: float
    per_1000_chats: float
    unpriced: list[str]
    """Node types that the price table lacks, and the total therefore leaves out."""


def monthly_cost(
    config: Config, workload: Workload, *, instances: int, hourly: float, chats: int, tpot_ms: float
) -> Cost:
    prices, tasks, search = config.endpoint.prices, config.orchestrator, config.search
    nodes = NODE_PRICES | prices.nodes
    task_hour = tasks.cpu / 1024 * prices.fargate_vcpu_hour + tasks.memory_mib / 1024 * prices.fargate_gb_hour
    gateways = 0 if config.network.existing else config.network.nat_gateways
    frames = chats * (OTHER_FRAMES + token_frames(workload.output_tokens, tpot_ms, config.chat.batch_ms))
    items = {
        "SageMaker endpoint": instances * hourly * HOURS_PER_MONTH,
        "Fargate": tasks.min_tasks * task_hour * HOURS_PER_MONTH,
        "WebSocket API": frames / 1e6 * prices.million_messages
        + chats * CONNECTED_MINUTES / 1e6 * prices.million_connection_minutes,
        "NAT gateways": gateways * prices.nat_hour * HOURS_PER_MONTH + frames * CALLBACK_GB * prices.nat_gb,
        "Load balancer": prices.load_balancer_hour * HOURS_PER_MONTH,
        "ElastiCache": config.cache.nodes * nodes.get(config.cache.node_type, 0) * HOURS_PER_MONTH,
        "OpenSearch": search.nodes
        * (nodes.get(search.instance_type, 0) * HOURS_PER_MONTH + search.volume_gib * prices.search_gb_month),
        "DynamoDB": chats / 1e6 * (WRITE_UNITS * prices.million_writes + READ_UNITS * prices.million_reads),
        "Logs and sundries": chats * LOG_GB * prices.log_gb + prices.sundries_month,
    }
    total = sum(items.values())
    unpriced = [name for name in (config.cache.node_type, search.instance_type) if name not in nodes]
    return Cost(instances, chats, items, total, total / chats * 1000, unpriced)


def token_frames(tokens: float, tpot_ms: float, batch_ms: float) -> int:
    """The first token goes alone. Each later one waits `batch_ms` for others to share its frame."""
    return 1 + math.ceil((tokens - 1) / (1 + batch_ms // tpot_ms))
