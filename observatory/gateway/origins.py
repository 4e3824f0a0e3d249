"""Lets the origins in `OBSERVATORY_GATEWAY_ORIGINS` call the gateway from a browser, and no other route."""

from django.conf import settings

from feed.ingest.http.raw_http import (
    Application,
    Receive,
    Scope,
    Send,
    header,
    reply_no_content,
    with_headers,
)
from observatory.gateway import paths


def is_listed(scope: Scope) -> bool:
    if not paths.serves(scope["path"]):
        return False
    return header(scope, b"origin").lower() in settings.OBSERVATORY_GATEWAY.origins


def with_cors(application: Application) -> Application:
    """Goes before authentication, since a browser's preflight request carries no token."""

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or not is_listed(scope):
            await application(scope, receive, send)
        elif scope["method"] == "OPTIONS":
            await reply_no_content(_adding(send, _permission(scope) | _preflight(scope)))
        else:
            await application(scope, receive, _adding(send, _permission(scope)))

    return serve


def _permission(scope: Scope) -> dict[str, str]:
    return {
        "access-control-allow-origin": header(scope, b"origin"),
        "access-control-expose-headers": "*",
        "vary": "origin",
    }


def _preflight(scope: Scope) -> dict[str, str]:
    return {
        "access-control-allow-methods": "GET, POST, PUT, PATCH, DELETE",
        "access-control-allow-headers": header(scope, b"access-control-request-headers"),
        "access-control-allow-private-network": "true",
        "access-control-max-age": "600",
    }


def _adding(send: Send, headers: dict[str, str]) -> Send:
    return with_headers(send, {name.encode(): value.encode("latin-1") for name, value in headers.items()})
