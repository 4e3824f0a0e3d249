"""Turns OTLP/HTTP export requests into events. What is not about an agent is accepted and ignored."""

from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple, TypeVar

import orjson
from opentelemetry.proto.collector.logs.v1 import logs_service_pb2
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2

from feed.clients import registry
from feed.clients.base import BadRecord
from feed.clients.otlp import frameworks, from_json, from_protobuf, message_events
from feed.clients.otlp.signals import Log, OtlpSpan
from feed.domain.events import Event

Signal = Literal["traces", "logs", "metrics"]
_Item = TypeVar("_Item", OtlpSpan, Log)
_TELEMETRY = [client.telemetry for client in registry.CLIENTS if client.telemetry]


class Export(NamedTuple):
    events: list[Event]
    rejected: int = 0  # spans or log records
    message: str = ""  # why the first of them was


def read(signal: Signal, body: bytes, content_type: str, at: int) -> Export:
    """Reads a request. `at` is the time of arrival, for log records that have none of their own."""
    decoder = from_json if _is_json(content_type) else from_protobuf
    if signal == "metrics":
        decoder.check_metrics(body)
        return Export([])
    if signal == "logs":
        logs = message_events.folded(list(decoder.logs(body)))
        return _collect(logs, lambda log: _read_log(log, log.at or at))
    spans = list(decoder.spans(body))
    reader = frameworks.SpanReader(spans)
    return _collect(spans, lambda span: _read_span(span, reader))


def reply(signal: Signal, content_type: str, export: Export) -> bytes:
    """Writes the response's body, in the request's encoding."""
    if not export.rejected:
        return b"{}" if _is_json(content_type) else b""
    if _is_json(content_type):
        field = "rejectedSpans" if signal == "traces" else "rejectedLogRecords"
        return orjson.dumps({"partialSuccess": {field: str(export.rejected), "errorMessage": export.message}})
    if signal == "traces":
        spans = trace_service_pb2.ExportTracePartialSuccess(
            rejected_spans=export.rejected, error_message=export.message
        )
        return trace_service_pb2.ExportTraceServiceResponse(partial_success=spans).SerializeToString()
    logs = logs_service_pb2.ExportLogsPartialSuccess(
        rejected_log_records=export.rejected, error_message=export.message
    )
    return logs_service_pb2.ExportLogsServiceResponse(partial_success=logs).SerializeToString()


def _is_json(content_type: str) -> bool:
    media_type = content_type.partition(";")[0].strip().lower()
    if media_type not in ("application/json", "application/x-protobuf", "application/protobuf"):
        raise BadRecord("Content-Type must be application/x-protobuf or application/json")
    return media_type == "application/json"


def _collect(items: Iterable[_Item], read_one: Callable[[_Item], list[Event]]) -> Export:
    events, faults = [], []
    for place, item in enumerate(items, 1):
        try:
            events += read_one(item)
        except BadRecord as error:
            faults.append(f"{'span' if isinstance(item, OtlpSpan) else 'log record'} {place}: {error}")
    return Export(events, len(faults), faults[0] if faults else "")


def _read_span(span: OtlpSpan, reader: frameworks.SpanReader) -> list[Event]:
    if claimed := [events for client in _TELEMETRY if (events := client.span(span)) is not None]:
        return max(claimed, key=len)
    return reader.read(span)


def _read_log(log: Log, at: int) -> list[Event]:
    # A client that another one started may inherit its service name, so two may claim a record.
    if claimed := [events for client in _TELEMETRY if (events := client.log(log, at)) is not None]:
        return max(claimed, key=len)
    return frameworks.read_log(log, at)
