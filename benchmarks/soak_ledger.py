"""The soak's bookkeeping. It reads frames as they come, before the client puts them in order."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from mangaassist.client import ChatClient, Frame


@dataclass
class Sent:
    id: str
    conversation: str
    text: str
    acknowledged: bool = False
    reply: str | None = None


@dataclass
class _Stream:
    """What one `chat` or `resume` is owed: tokens in order from `next`, then one ending."""

    next: int
    attempt: int


class Ledger:
    """One socket's open requests. A chat with no ending at all shows as the client's timeout."""

    def __init__(self, violations: Counter[str]) -> None:
        self._violations = violations
        self.open: dict[str, list[_Stream]] = defaultdict(list)

    def asked(self, request: Frame) -> None:
        if request["action"] in ("chat", "resume"):
            self.open[request["id"]].append(_Stream(request.get("after", -1) + 1, request.get("attempt", 0)))

    def told(self, frame: Frame) -> None:
        if frame.get("type") not in ("token", "done", "error") or "id" not in frame:
            return
        streams = self.open[frame["id"]]
        if not streams:
            self._violations["frame after the ending"] += 1
        elif frame["type"] == "error":
            streams.pop(0)
        elif (stream := next((each for each in streams if _is_next(each, frame)), None)) is None:
            self._violations["repeat, gap or reordering"] += 1
        elif frame["type"] == "done":
            streams.remove(stream)
        else:
            stream.next, stream.attempt = frame["seq"] + 1, frame["attempt"]


def _is_next(stream: _Stream, frame: Frame) -> bool:
    if frame["attempt"] > stream.attempt:
        return bool(frame["seq"] == 0)
    return bool((frame["attempt"], frame["seq"]) == (stream.attempt, stream.next))


class AuditedClient(ChatClient):
    CHECKS = ("chat with no ending", "frame after the ending", "repeat, gap or reordering")

    def __init__(self, url: str, token: str, violations: Counter[str]) -> None:
        super().__init__(url, token, patience=10, on_frame=lambda frame: self._ledger.told(frame))
        self._violations = violations
        self._ledger = Ledger(violations)
        self._audited: object = None

    @property
    def streaming(self) -> bool:
        return any(stream.next for chat in self._chats for stream in self._ledger.open[chat])

    async def send(self, frame: Frame | str) -> None:
        if self._audited is not self._socket:
            self._audited, self._ledger = self._socket, Ledger(self._violations)
        if isinstance(frame, dict):
            self._ledger.asked(frame)
        await super().send(frame)


async def audit_history(client: ChatClient, sent: Sequence[Sent]) -> Counter[str]:
    """Every acknowledged message is there once and in order, with the reply that the shopper saw."""
    violations: Counter[str] = Counter()
    for conversation in {message.conversation for message in sent}:
        stored = (await client.request("history", conversation=conversation))["messages"]
        entries = [(each["id"], each["role"], each["text"]) for each in stored]
        certain = []
        for message in (each for each in sent if each.conversation == conversation):
            if message.acknowledged or message.reply is not None:
                certain.append((message.id, "user", message.text))
                violations["acknowledged message lost"] += certain[-1] not in entries
            if message.reply is not None:
                certain.append((message.id, "assistant", message.reply))
        # A write whose answer was lost may have been stored without the shopper being told.
        violations["history differs"] += [entry for entry in entries if entry in certain] != certain
        violations["history differs"] += len({entry[:2] for entry in entries}) != len(entries)
    return violations
