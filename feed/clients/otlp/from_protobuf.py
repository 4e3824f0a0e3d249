"""OTLP's binary encoding."""

from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

from google.protobuf.message import DecodeError, Message
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import ExportMetricsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue
from opentelemetry.proto.trace.v1 import trace_pb2

from feed.clients.base import BadRecord, Record, string, timestamp
from feed.clients.otlp.signals import Log, OtlpSpan

_Request = TypeVar("_Request", bound=Message)


def spans(body: bytes) -> Iterator[OtlpSpan]:
    for group in _parse(ExportTraceServiceRequest, body).resource_spans:
        resource = _attributes(group.resource.attributes)
        for scope in group.scope_spans:
            for span in scope.spans:
                yield OtlpSpan(
                    trace_id=_hex(span.trace_id),
                    span_id=_hex(span.span_id),
                    parent_id=_hex(span.parent_span_id),
                    name=span.name,
                    started_at=timestamp(span.start_time_unix_nano),
                    ended_at=timestamp(span.end_time_unix_nano),
                    failed=span.status.code == trace_pb2.Status.STATUS_CODE_ERROR,
                    error=span.status.message or _exception(span),
                    attributes=_attributes(span.attributes),
                    resource=resource,
                )


def logs(body: bytes) -> Iterator[Log]:
    for group in _parse(ExportLogsServiceRequest, body).resource_logs:
        resource = _attributes(group.resource.attributes)
        for scope in group.scope_logs:
            for log in scope.log_records:
                attributes = _attributes(log.attributes)
                yield Log(
                    trace_id=_hex(log.trace_id),
                    span_id=_hex(log.span_id),
                    name=string(attributes, "event.name") or log.event_name,
                    at=timestamp(log.time_unix_nano or log.observed_time_unix_nano),
                    attributes=attributes,
                    resource=resource,
                    body=_attributes(log.body.kvlist_value.values),
                )


def check_metrics(body: bytes) -> None:
    _parse(ExportMetricsServiceRequest, body)


def _parse(request: type[_Request], body: bytes) -> _Request:
    try:
        return request.FromString(body)
    except (DecodeError, UnicodeDecodeError) as error:
        raise BadRecord(f"the body is not a protobuf {request.__name__}") from error


def _hex(binary_id: bytes) -> str:
    return binary_id.hex() if any(binary_id) else ""


def _exception(span: trace_pb2.Span) -> str:
    found = (_attributes(event.attributes) for event in span.events if event.name == "exception")
    return string(next(found, {}), "exception.message")


def _attributes(pairs: Iterable[KeyValue]) -> Record:
    return {pair.key: _value(pair.value) for pair in pairs}


def _value(value: AnyValue) -> Any:
    match value.WhichOneof("value"):
        case None | "bytes_value":
            return None
        case "array_value":
            return [_value(each) for each in value.array_value.values]
        case "kvlist_value":
            return _attributes(value.kvlist_value.values)
        case field:
            return getattr(value, field)
