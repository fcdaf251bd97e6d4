"""The orchestrator's parts, put together from its environment."""

from dataclasses import dataclass
from typing import Self

from mangaassist.adapters.outcomes import OutcomeRecorder
from mangaassist.adapters.watcher import RouteWatcher
from mangaassist.aws.dynamo import Dynamo
from mangaassist.aws.http import AwsHttp
from mangaassist.catalog.retriever import Retriever
from mangaassist.chat.admission import Admission
from mangaassist.chat.cache import Cache
from mangaassist.chat.conversations import Conversations
from mangaassist.chat.env import OrchestratorEnv
from mangaassist.chat.gateway import Gateway
from mangaassist.chat.genre import GenreChooser
from mangaassist.chat.model import Model
from mangaassist.chat.prompt import PromptBuilder
from mangaassist.chat.redis_link import RedisLink
from mangaassist.chat.signals import Signals
from mangaassist.chat.store import ChatStore
from mangaassist.chat.tasks import Tasks
from mangaassist.chat.tokenizer import ChatTokenizer
from mangaassist.telemetry.metrics import Metrics


@dataclass(frozen=True)
class Services:
    env: OrchestratorEnv
    metrics: Metrics
    store: ChatStore
    redis: RedisLink
    cache: Cache
    signals: Signals
    admission: Admission
    conversations: Conversations
    prompts: PromptBuilder
    genres: GenreChooser
    routes: RouteWatcher
    outcomes: OutcomeRecorder
    model: Model
    gateway: Gateway
    tasks: Tasks

    @classmethod
    def build(cls, env: OrchestratorEnv, http: AwsHttp, tokenizer: ChatTokenizer) -> Self:
        metrics = Metrics(env.environment)
        dynamo = Dynamo(http, env.timeouts.store)
        store = ChatStore(dynamo, env.chat_table, env.timeouts.lease, env.chat.retention_days)
        redis = RedisLink(env.redis_url, env.redis_password, env.timeouts.cache, metrics)
        prompts = PromptBuilder(tokenizer, env.prompt, env.max_model_len - env.sampling.max_tokens)
        retriever = Retriever(http, env.search_url, env.catalog)
        return cls(
            env=env,
            metrics=metrics,
            store=store,
            redis=redis,
            cache=Cache(redis),
            signals=Signals(redis),
            admission=Admission(redis, http, env),
            conversations=Conversations(store, retriever, prompts, metrics, env.timeouts.retrieval),
            prompts=prompts,
            genres=GenreChooser(env.genres),
            routes=RouteWatcher(dynamo, env.adapter_table),
            outcomes=OutcomeRecorder(dynamo, env.adapter_table),
            model=Model(http, env),
            gateway=Gateway(http, env.callback_url, store, metrics),
            tasks=Tasks(),
        )
