"""One chat through the public address, as a shopper would have it."""

import asyncio
import uuid

from mangaassist.client import ChatClient, ConnectionLostError, RefusedError, Reply
from mangaassist.config.names import Output
from mangaassist.deployment import Deployment
from mangaassist.errors import MangaAssistError
from mangaassist.progress import Progress
from mangaassist.signin import shopper_token

USER = "deploy-smoke"
QUESTION = "Recommend a good adventure manga, in one sentence."
WAITS = (5, 10, 20, 40, 60)
"""Seconds between tries: new DNS names, grants and load balancer targets all take a moment."""
_PASSING = ("busy", "unavailable", "interrupted", "rate_limited")


def smoke_chat(deployment: Deployment, token: str | None, progress: Progress) -> str:
    """Without a token, a Cognito user of its own chats, and its history is erased afterwards."""
    url, own_user = deployment.output(Output.WEBSOCKET_URL), token is None
    reply = asyncio.run(_chat(url, token or shopper_token(deployment, USER), own_user, progress))
    if reply.done is None or not reply.text.strip():
        raise MangaAssistError(
            f"The smoke chat ended in {_outcome(reply)}. "
            f"The orchestrator's log has the cause, under the chat id {reply.id}."
        )
    done = reply.done
    return (
        f"{done['usage']['completion_tokens']} tokens from {done['adapter'] or 'the base model'}, "
        f"with {len(done['sources'])} sources, in {(reply.ended_at or 0) - reply.sent_at:.1f} s"
    )


async def _chat(url: str, token: str, own_user: bool, progress: Progress) -> Reply:
    for wait in WAITS:
        try:
            reply = await _once(url, token, own_user)
        except (ConnectionLostError, RefusedError) as error:
            if isinstance(error, RefusedError) and not own_user:
                raise
            problem = str(error)
        else:
            if reply.error is None or reply.error["code"] not in _PASSING:
                return reply
            problem = _outcome(reply)
        progress(f"  trying again in {wait} s after: {problem}")
        await asyncio.sleep(wait)
    return await _once(url, token, own_user)


async def _once(url: str, token: str, own_user: bool) -> Reply:
    async with ChatClient(url, token) as client:
        reply = await client.chat(QUESTION, f"smoke-{uuid.uuid4().hex[:12]}", timeout=120)
        if own_user and reply.done:
            try:
                await client.request("forget")
            except TimeoutError:
                raise ConnectionLostError("`forget` got no answer.") from None
        return reply


def _outcome(reply: Reply) -> str:
    return f"{reply.error['code']} ({reply.error['message']})" if reply.error else "an empty reply"
