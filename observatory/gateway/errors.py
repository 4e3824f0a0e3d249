"""Failures, in the shape that OpenAI clients expect."""

from collections.abc import Sequence
from typing import Any

from observatory.gateway import wire

Headers = Sequence[tuple[bytes, bytes]]


class GatewayError(Exception):
    """`str()` gives a message fit to show. `body` is the upstream's own where it sent one."""

    def __init__(self, status: int, error: wire.Json, headers: Headers = (), body: bytes = b"") -> None:
        super().__init__(error["message"])
        self.status = status
        self.error = error
        self.headers = headers
        self.body = body or wire.to_bytes({"error": error})


def bad_request(message: str, param: str | None = None, status: int = 400) -> GatewayError:
    error = {"message": message, "type": "invalid_request_error", "param": param, "code": None}
    return GatewayError(status, error)


def unsupported(upstream: str, what: str, param: str) -> GatewayError:
    error = {
        "message": f"{upstream} does not support {what}.",
        "type": "invalid_request_error",
        "param": param,
        "code": "unsupported_by_upstream",
    }
    return GatewayError(400, error)


def upstream_failure(message: str, code: str = "upstream_error", status: int = 502) -> GatewayError:
    return GatewayError(status, {"message": message, "type": "server_error", "param": None, "code": code})


def no_upstream() -> GatewayError:
    failure = upstream_failure(
        "No upstream is set. Start Observatory with OBSERVATORY_UPSTREAM set to an OpenAI-compatible "
        "base URL, such as http://localhost:11434/v1, or to codex.",
        "upstream_not_set",
        503,
    )
    failure.headers = [(b"x-should-retry", b"false")]
    return failure


def reported(error: Any) -> GatewayError:
    """An error that the upstream put inside a 200."""
    fields = wire.as_object(error)
    message = wire.as_string(fields.get("message")) or wire.as_arguments(error)
    code = wire.as_count(fields.get("code"))
    return GatewayError(
        code if 400 <= code < 600 else 502, {"type": "server_error", **fields, "message": message}
    )
