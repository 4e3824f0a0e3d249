"""HTTP as Daphne speaks it, but with a limit on a body's size. Daphne alone would buffer any amount."""

from io import BytesIO
from typing import Any

import orjson
from daphne.http_protocol import HTTPFactory, WebRequest

from feed.ingest import limits
from observatory.guards import SECURITY_HEADERS

# Closing on a client that is still sending resets the connection, and it never reads the refusal.
_LINGER_SECONDS = 10


def _refusal() -> bytes:
    body = orjson.dumps({"error": limits.BODY_TOO_LARGE})
    headers = {
        b"content-type": b"application/json",
        b"content-length": b"%d" % len(body),
        b"connection": b"close",
        **SECURITY_HEADERS,
    }
    lines = [b"HTTP/1.1 413 Content Too Large", *map(b": ".join, headers.items()), b"", body]
    return b"\r\n".join(lines)


class _LimitedRequest(WebRequest):  # type: ignore[misc]
    _refused = False

    def gotLength(self, length: int | None) -> None:
        # Never Twisted's temporary file: a body is not yet redacted, and the disk may be full.
        self.content = BytesIO()
        self._parsePOSTFormSubmission = False  # nothing reads Twisted's copy of a form
        if length is not None and length > limits.BODY_BYTES:
            self.requestHeaders.removeHeader(b"expect")  # or Twisted would ask for the body
            self._refuse()

    def handleContentChunk(self, data: bytes) -> None:
        if self._refused:
            return
        if self.content.tell() + len(data) > limits.BODY_BYTES:
            self._refuse()
        else:
            self.content.write(data)

    def requestReceived(self, command: bytes, path: bytes, version: bytes) -> None:
        if self._refused:
            self.channel.loseConnection()
        else:
            super().requestReceived(command, path, version)

    def _refuse(self) -> None:
        self._refused = True
        self.content = BytesIO()
        self.transport.write(_refusal())
        self.channel.callLater(_LINGER_SECONDS, self.transport.abortConnection)


class LimitedHTTPFactory(HTTPFactory):  # type: ignore[misc]
    def buildProtocol(self, addr: Any) -> Any:
        protocol = super().buildProtocol(addr)
        protocol.requestFactory = _LimitedRequest
        return protocol

    def log(self, request: Any) -> None:
        """Twisted would format an access line for each request, only for Daphne to discard it."""
