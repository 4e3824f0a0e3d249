"""Exports of one session, and how any export is sent."""

import re
from collections.abc import AsyncIterator, Iterator

from asgiref.sync import sync_to_async
from django.core.handlers.asgi import ASGIRequest
from django.http import HttpRequest, HttpResponse, HttpResponseBadRequest, StreamingHttpResponse
from django.views.decorators.http import require_safe

from feed.export import jsonl, markdown
from feed.views import require

Download = StreamingHttpResponse

_CHUNK = 256 * 1024  # characters


@require_safe
def export_session(request: HttpRequest, key: str) -> HttpResponse | Download:
    session = require.session(key)
    name = f"session-{re.sub(r'[^A-Za-z0-9_-]+', '-', key)[:64]}"
    match request.GET.get("format", "jsonl"):
        case "jsonl":
            return download(request, jsonl.lines(key), f"{name}.jsonl", "application/x-ndjson")
        case "markdown":
            return download(request, markdown.lines(session), f"{name}.md", "text/markdown")
    return HttpResponseBadRequest("format must be jsonl or markdown", "text/plain")


def download(request: HttpRequest, lines: Iterator[str], name: str, content_type: str) -> Download:
    # Under ASGI, Django would read a plain iterator to its end before it sent a byte.
    content = _chunks(lines) if isinstance(request, ASGIRequest) else lines
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return StreamingHttpResponse(content, content_type=f"{content_type}; charset=utf-8", headers=headers)


async def _chunks(lines: Iterator[str]) -> AsyncIterator[str]:
    while chunk := await sync_to_async(_next_chunk)(lines):
        yield chunk


def _next_chunk(lines: Iterator[str]) -> str:
    taken, size = [], 0
    for line in lines:
        taken.append(line)
        size += len(line)
        if size >= _CHUNK:
            break
    return "".join(taken)
