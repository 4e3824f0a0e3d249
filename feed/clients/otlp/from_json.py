"""OTLP's JSON encoding. Protobuf's parser would read its hex ids as base64, and fail whole on one record."""

import re
from collections.abc import Iterator
from typing import Any

from feed.clients.base import BadRecord, Record, as_record, mapping, records, string, timestamp
from feed.clients.otlp.signals import Log, OtlpSpan
from feed.domain import decoding

_HEX = re.compile("[0-9a-f]+")
_INTEGER = re.compile("-?[0-9]{1,19}")
_ERROR_CODES = (2, "STATUS_CODE_ERROR")
_DEEPEST_VALUE = 32


def spans(body: bytes) -> Iterator[OtlpSpan]:
    for resource, span in _walk(body, "resourceSpans", "scopeSpans", "spans"):
        status = mapping(span, "status")
        yield OtlpSpan(
            trace_id=_hex(span, "traceId"),
            span_id=_hex(span, "spanId"),
            parent_id=_hex(span, "parentSpanId"),
            name=string(span, "name"),
            started_at=timestamp(span.get("startTimeUnixNano")),
            ended_at=timestamp(span.get("endTimeUnixNano")),
            failed=status.get("code") in _ERROR_CODES,
            error=string(status, "message") or _exception(span),
            attributes=_attributes(span),
            resource=resource,
        )


def logs(body: bytes) -> Iterator[Log]:
    for resource, log in _walk(body, "resourceLogs", "scopeLogs", "logRecords"):
        attributes = _attributes(log)
        yield Log(
            trace_id=_hex(log, "traceId"),
            span_id=_hex(log, "spanId"),
            name=string(attributes, "event.name") or string(log, "eventName"),
            at=timestamp(log.get("timeUnixNano")) or timestamp(log.get("observedTimeUnixNano")),
            attributes=attributes,
            resource=resource,
            body=_attributes(mapping(mapping(log, "body"), "kvlistValue"), "values"),
        )


def check_metrics(body: bytes) -> None:
    _listed(_parse(body), "resourceMetrics")


def _parse(body: bytes) -> Record:
    try:
        request = decoding.parse_json(body)
    except (ValueError, RecursionError, OverflowError) as error:
        raise BadRecord(f"the body is not JSON: {error}") from error
    return as_record(request, "the body")


def _walk(body: bytes, groups: str, scopes: str, items: str) -> Iterator[tuple[Record, Record]]:
    for group in _listed(_parse(body), groups):
        resource = _attributes(mapping(group, "resource"))
        for scope in _listed(group, scopes):
            for item in _listed(scope, items):
                yield resource, item


def _listed(record: Record, name: str) -> list[Record]:
    if not isinstance(record.get(name), list | None):
        raise BadRecord(f"{name} must be a list")
    return records(record, name)


def _hex(record: Record, name: str) -> str:
    """Reads an id. Empty unless it is valid, which an id of zeros is not."""
    text = string(record, name).lower()
    return text if _HEX.fullmatch(text) and text.strip("0") else ""


def _exception(span: Record) -> str:
    found = (_attributes(event) for event in records(span, "events") if event.get("name") == "exception")
    return string(next(found, {}), "exception.message")


def _attributes(owner: Record, name: str = "attributes", depth: int = 0) -> Record:
    return {string(pair, "key"): _value(mapping(pair, "value"), depth) for pair in records(owner, name)}


def _value(value: Record, depth: int) -> Any:
    if depth > _DEEPEST_VALUE:
        return None
    if "arrayValue" in value:
        return [_value(each, depth + 1) for each in records(mapping(value, "arrayValue"), "values")]
    if "kvlistValue" in value:
        return _attributes(mapping(value, "kvlistValue"), "values", depth + 1)
    if _INTEGER.fullmatch(digits := string(value, "intValue")):
        return int(digits)
    scalars = (value.get(name) for name in ("stringValue", "intValue", "boolValue", "doubleValue"))
    return next((scalar for scalar in scalars if isinstance(scalar, str | int | float)), None)
