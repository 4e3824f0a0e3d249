"""Reads what is posted to each intake route, and says what to reply once it is stored."""

import gzip
import io
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any, Literal, NamedTuple

import orjson

from feed.clients import native, registry
from feed.clients.base import BadRecord
from feed.clients.line_counts import add_with_line_counts
from feed.domain.batch import Batch, presentable
from feed.domain.events import Channel, Event
from feed.ingest import limits, records

_REJECTIONS_LISTED = 100
_FILLED_LINE = re.compile(rb"[^ \t\r\n\0][^\n]*")


class Post(NamedTuple):
    path: str
    body: bytes
    content_type: str
    content_encoding: str
    at: int
    person: str = ""  # whose token it came with, which overrules what the body says


class HttpReply(NamedTuple):
    status: int
    body: bytes = b""
    content_type: str = "application/json"


Reader = Callable[[Post, Batch], HttpReply]


class RefusedPost(BadRecord):
    def __init__(self, status: int, cause: str) -> None:
        super().__init__(cause)
        self.status = status


def error(post: Post, status: int, cause: str) -> HttpReply:
    if not post.path.startswith("/v1/"):
        return HttpReply(status, orjson.dumps({"error": cause}))
    # OTLP asks for a google.rpc.Status, in the request's encoding.
    if "protobuf" not in post.content_type.lower():
        return HttpReply(status, orjson.dumps({"error": cause, "message": cause}))
    return HttpReply(status, _protobuf_status(cause), "application/x-protobuf")


def _protobuf_status(message: str) -> bytes:
    """Encodes a status by hand, since its one field (number 2, a string) is not worth a dependency."""
    text = message[:1000].encode()
    size = len(text)
    varint = [size] if size < 128 else [size % 128 + 128, size // 128]
    return bytes([0x12, *varint]) + text


def decompressed(post: Post) -> Post:
    encoding = post.content_encoding.strip().lower()
    if encoding in ("", "identity"):
        return post
    if encoding not in ("gzip", "x-gzip"):
        raise RefusedPost(415, f"Content-Encoding must be gzip or absent, not {encoding!r}")
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(post.body)) as stream:
            body = stream.read(limits.BODY_BYTES + 1)
    except (OSError, EOFError, zlib.error):
        raise RefusedPost(400, "the body is not valid gzip") from None
    if len(body) > limits.BODY_BYTES:
        raise RefusedPost(413, f"{limits.BODY_TOO_LARGE} once decompressed")
    return post._replace(body=body)


def read_hook(source: str, post: Post, batch: Batch) -> HttpReply:
    batch.hear(source, Channel.HOOK, post.at)
    _add(batch, post, registry.HOOKS[source](records.as_record(records.parse(post.body)), post.at))
    return HttpReply(204)


def read_otlp(signal: Literal["traces", "logs", "metrics"], post: Post, batch: Batch) -> HttpReply:
    from feed.clients.otlp import protocol  # protobuf is slow to load, and many servers never need it

    export = protocol.read(signal, post.body, post.content_type, post.at)
    _add(batch, post, export.events)
    _hear_sources(batch, post.at)
    if export.rejected:
        batch.reject(f"POST {post.path}", "", export.message, count=export.rejected)
    content_type = "application/json" if "json" in post.content_type.lower() else "application/x-protobuf"
    return HttpReply(200, protocol.reply(signal, post.content_type, export), content_type)


def read_events(post: Post, batch: Batch) -> HttpReply:
    accepted = rejected = 0
    errors: list[dict[str, Any]] = []
    for number, value in _numbered_values(post.body):
        try:
            if isinstance(value, BadRecord):
                raise value
            # A microsecond apart, so that records without a time of their own keep their order.
            _add(batch, post, native.read(records.as_record(value), post.at + number))
            accepted += 1
        except Exception as fault:
            rejected += 1
            if rejected <= _REJECTIONS_LISTED:
                errors.append({"record": number, "error": presentable(records.cause_of(fault))})
            if rejected - accepted > limits.BAD_RECORDS:
                cause = "record {record}: {error}".format_map(errors[0])
                raise BadRecord(f"{limits.TOO_MANY_BAD_RECORDS}; the first was {cause}") from None
    _hear_sources(batch, post.at)
    counts = {"accepted": accepted, "rejected": rejected}
    if not errors:
        return HttpReply(200, orjson.dumps(counts))
    cause = "record {record}: {error}".format_map(errors[0])
    batch.reject(f"POST {post.path}", "", cause, count=rejected)
    return HttpReply(400, orjson.dumps({"error": cause, **counts, "errors": errors}))


def _numbered_values(body: bytes) -> Iterator[tuple[int, Any]]:
    """Yields the values of an object, an array or NDJSON, whose numbers are those of its lines."""
    try:
        document = records.parse(body)
    except BadRecord:
        # With no object on any line, the fault is the whole body's and not that of each line.
        first_values = islice(_values_on_lines(body), limits.BAD_RECORDS)
        if not any(isinstance(value, dict) for _, value in first_values):
            raise
        return _values_on_lines(body)
    return enumerate(document if isinstance(document, list) else [document], 1)


def _values_on_lines(body: bytes) -> Iterator[tuple[int, Any]]:
    """Yields each line's value, or a `BadRecord` for a line that is not JSON."""
    text = records.as_utf8(io.BytesIO(body), len(body))[0].read()
    number, counted_to = 1, 0
    for line in _FILLED_LINE.finditer(text):  # which passes blank lines at no cost
        number += text.count(b"\n", counted_to, line.start())
        counted_to = line.end()
        if data := records.trimmed(line[0]):
            try:
                yield number, records.parse(data)
            except BadRecord as fault:
                yield number, fault


def _add(batch: Batch, post: Post, events: Iterable[Event]) -> None:
    named = [event._replace(person=post.person) if post.person else event for event in events]
    add_with_line_counts(batch, named)


def _hear_sources(batch: Batch, at: int) -> None:
    batch.heard |= {(event.source, event.channel): at for event in batch.events}
