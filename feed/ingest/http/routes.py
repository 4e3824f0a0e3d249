"""The intake routes. A 2xx reply is sent only after the commit."""

import asyncio
from functools import partial

from prometheus_client import Counter

from feed.clients import registry
from feed.domain import clock
from feed.domain.batch import Batch, presentable
from feed.ingest import limits, records, storing
from feed.ingest.http import posts, raw_http
from feed.ingest.http.raw_http import Application, Receive, Scope, Send
from feed.store.write.queue import StoreUnavailable

# A hop to a thread costs more than reading a small body; a large one would hold up every other request.
_READ_IN_PLACE_BYTES = 64 * 1024
_RETRY_AFTER = [(b"retry-after", limits.RETRY_AFTER.encode())]

_REQUESTS = Counter("observatory_intake_requests", "Requests to the intake routes.", ["route", "status"])


def _route(read: posts.Reader) -> Application:
    async def route(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["method"] != "POST":
            await raw_http.reply_error(send, 405, "this route takes only POST", [(b"allow", b"POST")])
            return
        body = await raw_http.read_body(receive)
        if body is None:
            return
        post = posts.Post(
            path=scope["path"],
            body=body,
            content_type=raw_http.header(scope, b"content-type"),
            content_encoding=raw_http.header(scope, b"content-encoding"),
            at=clock.now(),
            person=scope.get("person", ""),
        )
        reply = await _take(read, post)
        _REQUESTS.labels(post.path, reply.status).inc()
        if reply.status == 204:
            await raw_http.reply_no_content(send)
        else:
            headers = _RETRY_AFTER if reply.status == 503 else []
            await raw_http.reply(send, reply.status, reply.body, reply.content_type, headers)

    return route


async def _take(read: posts.Reader, post: posts.Post) -> posts.HttpReply:
    batch = Batch()
    if len(post.body) <= _READ_IN_PLACE_BYTES and not post.content_encoding:
        reply = _read(read, post, batch)
    else:
        reply = await asyncio.to_thread(_read, read, post, batch)
    try:
        if set_aside := await storing.store(batch):
            return posts.error(post, 422, set_aside[0].cause)
    except Exception as error:
        if batch.events or reply.status < 400:
            cause = str(error) if isinstance(error, StoreUnavailable) else records.cause_of(error)
            return posts.error(post, 503, cause)
    return reply


def _read(read: posts.Reader, post: posts.Post, batch: Batch) -> posts.HttpReply:
    try:
        return read(posts.decompressed(post), batch)
    except Exception as error:
        batch.events.clear()
        cause = presentable(records.cause_of(error))
        source = post.path.removeprefix("/hooks/")
        batch.reject(f"POST {post.path}", source if source in registry.HOOKS else "", cause)
        return posts.error(post, error.status if isinstance(error, posts.RefusedPost) else 400, cause)


async def unknown_hook(scope: Scope, receive: Receive, send: Send) -> None:
    known = ", ".join(f"/hooks/{source}" for source in registry.HOOKS)
    await raw_http.reply_error(send, 404, f"there is no such hook route; there are {known}")


ROUTES: dict[str, Application] = {
    **{f"/hooks/{source}": _route(partial(posts.read_hook, source)) for source in registry.HOOKS},
    "/api/events": _route(posts.read_events),
    "/v1/traces": _route(partial(posts.read_otlp, "traces")),
    "/v1/logs": _route(partial(posts.read_otlp, "logs")),
    "/v1/metrics": _route(partial(posts.read_otlp, "metrics")),
}
