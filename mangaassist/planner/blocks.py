"""vLLM's paged KV cache: blocks named by a chained hash, shared while used and evicted oldest first."""

from collections import OrderedDict
from collections.abc import Hashable, Iterable, Sequence


def block_hashes(adapter: Hashable, contents: Iterable[Hashable]) -> list[int]:
    """A block's name covers the adapter and every block before it, so only a whole prefix can match."""
    hashes, parent = [], hash(("adapter", adapter))
    for content in contents:
        parent = hash((parent, content))
        hashes.append(parent)
    return hashes


class BlockPool:
    """A sequence holds named blocks, which are full and can be shared, and unnamed ones still filling."""

    def __init__(self, blocks: int) -> None:
        self.blocks = blocks
        self.evictions = 0
        self._users: dict[int, int] = {}
        self._idle: OrderedDict[int, None] = OrderedDict()
        self._unnamed = 0

    @property
    def used(self) -> int:
        return len(self._users) + self._unnamed

    @property
    def free(self) -> int:
        return self.blocks - self.used

    def match(self, hashes: Sequence[int]) -> int:
        """How many leading blocks are cached."""
        for count, name in enumerate(hashes):
            if name not in self._users and name not in self._idle:
                return count
        return len(hashes)

    def unused(self, hashes: Sequence[int]) -> int:
        """How many of these cached blocks would stop being free if they were shared."""
        return sum(name not in self._users for name in hashes)

    def share(self, hashes: Iterable[int]) -> None:
        for name in hashes:
            self._idle.pop(name, None)
            self._users[name] = self._users.get(name, 0) + 1

    def allocate(self, count: int) -> None:
        """The caller has checked `free`."""
        self._unnamed += count
        while len(self._idle) > self.free:
            self._idle.popitem(last=False)
            self.evictions += 1

    def name(self, hashes: Sequence[int]) -> None:
        """Allocated blocks have filled up."""
        self._unnamed -= len(hashes)
        self.share(hashes)

    def release(self, hashes: Sequence[int], unnamed: int) -> None:
        """The tail goes first, so that eviction spares the prefixes that others are likeliest to share."""
        self._unnamed -= unnamed
        for name in reversed(hashes):
            if self._users[name] > 1:
                self._users[name] -= 1
            else:
                del self._users[name]
                self._idle[name] = None

    def leave_cached(self, hashes: Sequence[int]) -> None:
        """As if a sequence of these blocks had run and finished."""
        found = self.match(hashes)
        self.share(hashes[:found])
        self.allocate(len(hashes) - found)
        self.name(hashes[found:])
        self.release(hashes, 0)


def cached_tokens(
    prompts: Iterable[tuple[Hashable, Sequence[int]]],
    block_size: int = 16,
    *,
    replies: Iterable[Sequence[int]] = (),
    pool_tokens: int = 2**40,
) -> list[int]:
    """The `cached_tokens` that vLLM reports for each (adapter, token ids), sent one after another.

    `replies` are the ids generated for each, whose blocks are cached too. A `block_size` of 1 matches
    as a radix tree does.
    """
    pool, hits, generated = BlockPool(pool_tokens // block_size), [], iter(replies)
    for adapter, prompt in prompts:
        # The last token generated is never fed back, so it has no keys.
        tokens = [*prompt, *next(generated, ())[:-1]]
        starts = range(0, len(tokens) - block_size + 1, block_size)
        hashes = block_hashes(adapter, (tuple(tokens[start : start + block_size]) for start in starts))
        if len(hashes) > pool.blocks:
            raise ValueError(f"A sequence of {len(tokens)} tokens does not fit a pool of {pool_tokens}.")
        hits.append(pool.match(hashes[: reusable_blocks(len(prompt), block_size)]) * block_size)
        pool.leave_cached(hashes)
    return hits


def reusable_blocks(prompt_tokens: int, block_size: int) -> int:
    """A prompt's last token is always computed, since the first token of the reply comes from it."""
    return max(0, prompt_tokens - 1) // block_size
