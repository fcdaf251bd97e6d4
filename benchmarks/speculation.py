"""One shopper's tokens a second with n-gram speculation and without, on real vLLM at temperature 0.

The engines run side by side and take each request in turn, so a busy machine slows them alike.
"""

import argparse
import json
import random
import time
import urllib.request
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass

from benchmarks.shopping import visits
from benchmarks.shopping.engines import engine
from benchmarks.shopping.visits import say
from containers.vllm.engine import CHAT
from mangaassist.catalog.reading.reader import read_titles
from mangaassist.catalog.title import Title
from mangaassist.config.environment import Config
from mangaassist.config.load import load_config
from mangaassist.config.names import BASE_MODEL
from mangaassist.local.demo import demo_adapters
from mangaassist.local.engine.install import download_model
from mangaassist.model.prompt import SOURCES, Exchange, PromptBuilder
from mangaassist.model.request import chat_request
from mangaassist.model.stream import ReplyDecoder
from mangaassist.model.tokenizer import ChatTokenizer
from mangaassist.reporting.tables import table

_SHARING_A_GPU = ("--gpu-memory-utilization", "0.2", "--kv-cache-memory-bytes", str(2**30))
_NOTHING_TO_COPY = (
    "How does rain form?",
    "Tell me how bread is made.",
    "What makes a good friend?",
    "Why do leaves fall in autumn?",
)


@dataclass(frozen=True)
class Conversation:
    model: str
    titles: Sequence[Title]
    texts: Sequence[str]


@dataclass(frozen=True)
class Reply:
    text: str
    tokens: int
    seconds: float
    """From the first token to the last."""


def ask(url: str, body: visits.Request) -> Reply:
    request = urllib.request.Request(
        url + CHAT, json.dumps(body).encode(), {"Content-Type": "application/json"}
    )
    decoder, pieces, times = ReplyDecoder(body["model"]), [], []
    with urllib.request.urlopen(request) as response:
        for line in response:
            if piece := decoder.feed_payload(line):
                pieces.append(piece)
                times.append(time.perf_counter())
    decoder.finish()
    assert decoder.usage
    return Reply("".join(pieces), decoder.usage.completion_tokens - 1, times[-1] - times[0])


def converse(
    urls: Sequence[str], config: Config, builder: PromptBuilder, conversation: Conversation
) -> Iterator[list[Reply]]:
    """Each turn's replies, one from each engine. The first engine's goes into the history."""
    history: tuple[Exchange, ...] = ()
    names = [title.title for title in conversation.titles]
    for position, text in enumerate(conversation.texts):
        prompt = builder.build(text, conversation.titles, [], history)
        body = chat_request(conversation.model, prompt.messages, config.sampling, names)
        replies = [ask(url, body) for url in urls]
        exchange = builder.exchange(position, prompt.user, prompt.listed, replies[0].text, prompt.told)
        history = (*prompt.history, exchange)
        yield replies


def cases(titles: Sequence[Title], adapters: Sequence[str], count: int) -> dict[str, list[Conversation]]:
    def shopping(model: str, seed: int) -> Conversation:
        shelf = random.Random(seed).sample(titles, SOURCES)
        return Conversation(model, shelf, visits.messages(titles, 2, seed))

    return {
        "an adapter": [shopping(adapters[seed % len(adapters)], seed) for seed in range(count)],
        "the base model": [shopping(BASE_MODEL, seed) for seed in range(count // 2)],
        "the base, copying nothing": [
            Conversation(BASE_MODEL, (), [text]) for text in _NOTHING_TO_COPY[: count // 2]
        ],
    }


def rate(replies: Sequence[Reply]) -> float:
    return sum(reply.tokens for reply in replies) / sum(reply.seconds for reply in replies)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--conversations", type=int, default=8, help="of two turns each; at least 2")
    parser.add_argument("--drafts", type=int, nargs="+", help="values of engine.draft_tokens to compare")
    parser.add_argument("--dtype", choices=["bfloat16", "float32"])
    parser.add_argument("--gpu", action="store_true", help="run the engines on this machine's GPU")
    visits.add_catalog_option(parser)
    args = parser.parse_args()

    def configured(**settings: object) -> Config:
        device, dtype = ("cuda", "bfloat16") if args.gpu else ("cpu", visits.DTYPES[0])
        settings |= {"device": device, "dtype": args.dtype or dtype}
        overrides = {"engine": settings, "sampling": {"temperature": 0}}
        return load_config("local", overrides=overrides)

    config = configured(speculation="none")
    counts = args.drafts or [config.engine.draft_tokens]
    model = download_model(config.model.source, config.model.revision, say)
    adapters = demo_adapters(config, say)
    window = config.engine.max_model_len - config.sampling.max_tokens
    builder = PromptBuilder(ChatTokenizer.from_folder(model), config.prompt, window)
    titles, rows = read_titles(args.catalog), []
    with ExitStack() as stack:
        settings = [config, *(configured(speculation="ngram", draft_tokens=count) for count in counts)]
        with ThreadPoolExecutor(len(settings)) as starting:
            flags = _SHARING_A_GPU if args.gpu else ()
            starts = (engine(each, model, adapters, flags) for each in settings)
            engines = list(starting.map(stack.enter_context, starts))
        urls = [each.url for each in engines]
        for name in adapters:
            list(converse(urls, config, builder, Conversation(name, titles[:1], ["Hello!"])))
        for case, conversations in cases(titles, list(adapters), args.conversations).items():
            say(f"Measuring {case}")
            before = [each.drafts() for each in engines]
            turns = [turn for each in conversations for turn in converse(urls, config, builder, each)]
            plain, *drafting = zip(*turns, strict=True)
            for count, replies, each, start in zip(counts, drafting, engines[1:], before[1:], strict=True):
                same = sum(a.text == b.text for a, b in zip(plain, replies, strict=True))
                speeds = (f"{rate(plain):.1f}", f"{rate(replies):.1f}", f"{rate(replies) / rate(plain):.2f}x")
                kept = each.drafts().acceptance_since(start) or 0
                rows.append((case, str(count), *speeds, f"{kept:.0%}", f"{same} of {len(plain)}"))
    header = ("replies of", "drafts", "tokens/s without", "with", "ratio", "drafts kept", "same text")
    print(table(rows, header, right=range(1, len(header))))


if __name__ == "__main__":
    main()
