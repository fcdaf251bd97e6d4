"""`mangaassist chat [TEXT]`: one message, or a conversation in the terminal."""

from __future__ import annotations

import argparse
import asyncio
import contextlib
import sys
import uuid
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from mangaassist.cli.context import Context, Result
from mangaassist.config.names import Output
from mangaassist.errors import InputError, MangaAssistError
from mangaassist.model.prices import price_text
from mangaassist.reporting.terminal import printable

if TYPE_CHECKING:
    from mangaassist.client import ChatClient, Frame, Reply

_HELP = "Type a message. /prefer GENRE[, GENRE] sets your genres, Ctrl-C stops a reply, and Ctrl-D leaves."


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("text", nargs="*", metavar="TEXT", help="the message; without it, a conversation")
    parser.add_argument("--user", default="guest", help="the test shopper to chat as (default: guest)")
    parser.add_argument("--conversation", metavar="ID", help="start or continue this one, not `default`")
    parser.add_argument("--prefer", metavar="GENRES", help="first store these comma-separated genres")
    parser.add_argument("--adapter", metavar="VERSION", help="try any published adapter, such as horror-v3")
    parser.add_argument("--prompt", metavar="VERSION", help="try any published system prompt")


def run(args: argparse.Namespace, context: Context) -> Result:
    if args.text and not "".join(args.text).strip():
        raise InputError("The message is empty. Give some text, or none at all to chat interactively.")
    terminal = _Terminal(args, context)
    if args.prefer is not None:
        terminal.prefer(args.prefer)
    if args.text:
        return Result(terminal.say(" ".join(args.text)), "")
    replies, failed = [], False
    for line in _lines(context):
        try:
            if line.split()[0] == "/prefer":
                terminal.prefer(line.removeprefix("/prefer"))
            else:
                replies.append(terminal.say(line))
        except KeyboardInterrupt:
            context.progress(" [stopped]")
        except MangaAssistError as error:
            context.progress(str(error))
            failed = True
    return Result(replies, "", ok=sys.stdin.isatty() or not failed)


def _lines(context: Context) -> Iterator[str]:
    if sys.stdin.isatty():
        context.progress(_HELP)
    with contextlib.suppress(KeyboardInterrupt):
        while True:
            if sys.stdin.isatty():
                print("> ", end="", file=sys.stderr, flush=True)
            if not (line := sys.stdin.buffer.readline().decode("utf-8-sig", errors="replace")):
                return
            if line.strip():
                yield line.strip()


class _Terminal:
    """Each message has its own connection, since a person may pause for longer than a socket may idle."""

    def __init__(self, args: argparse.Namespace, context: Context) -> None:
        self._args, self._context = args, context
        self._url = context.deployment.output(Output.WEBSOCKET_URL)
        self._out = sys.stderr if context.json else sys.stdout
        self._shown = ""
        self._trial = None
        if args.adapter is not None or args.prompt is not None:
            from mangaassist.cli.trying import Trying

            self._trial = Trying(context, args.adapter, args.prompt)

    def prefer(self, genres: str) -> None:
        async def store() -> Frame:
            async with self._client() as client:
                return await client.prefer([genre.strip() for genre in genres.split(",") if genre.strip()])

        if (answer := asyncio.run(store())).get("type") != "ack":
            raise _refusal(answer)

    def say(self, text: str) -> dict[str, Any]:
        self._shown = ""
        reply = asyncio.run(self._chat(text))
        if self._shown:
            print(file=self._out)
        if reply.done is None:
            raise _refusal(reply.error or {})
        if self._trial:
            self._trial.confirm(reply.done)
        for notice in reply.done.get("notices", ()):
            said = ": ".join(
                filter(None, (notice["kind"].replace("_", " ").capitalize(), notice.get("title")))
            )
            print(printable(f"[{said}]"), file=self._out)
        sources = "; ".join(map(_source, reply.done["sources"])) or "none"
        print(printable(f"[{reply.done['adapter'] or 'base model'}] Sources: {sources}"), file=self._out)
        return {"text": reply.text, **reply.done}

    async def _chat(self, text: str) -> Reply:
        chat_id = uuid.uuid4().hex
        async with self._client() as client:
            try:
                return await client.chat(
                    text,
                    self._args.conversation,
                    id=chat_id,
                    trial=self._trial.new_pass() if self._trial else None,
                    on_change=self._show,
                    on_waking=self._context.progress,
                )
            except asyncio.CancelledError:
                with contextlib.suppress(MangaAssistError):
                    await client.send({"action": "cancel", "id": chat_id})
                raise

    def _client(self) -> ChatClient:
        from mangaassist.client import ChatClient
        from mangaassist.signin import shopper_token

        return ChatClient(self._url, shopper_token(self._context.deployment, self._args.user))

    def _show(self, reply: Reply) -> None:
        if not reply.text.startswith(self._shown):
            print("\n[starting again]", file=self._out)
            self._shown = ""
        print(printable(reply.text.removeprefix(self._shown)), end="", file=self._out, flush=True)
        self._shown = reply.text


def _source(source: Frame) -> str:
    if "price" not in source:
        return str(source["title"])
    return f"{source['title']} ({price_text(source['price'], source.get('currency'))})"


def _refusal(frame: Frame) -> MangaAssistError:
    wait = f" Try again in {frame['retry_after']} s." if frame.get("retry_after") else ""
    kind = InputError if frame.get("code") in ("bad_request", "too_large") else MangaAssistError
    return kind(f"{frame.get('code', 'error')}: {frame.get('message')}{wait}")
