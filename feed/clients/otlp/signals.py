"""Spans and log records, the same whether they came as protobuf or as JSON."""

from typing import NamedTuple

from feed.clients.base import BadRecord, Record, string


class OtlpSpan(NamedTuple):
    trace_id: str  # ids are lower-case hex
    span_id: str
    parent_id: str
    name: str
    started_at: int | None
    ended_at: int | None
    failed: bool
    error: str  # the status message, else that of an exception
    attributes: Record
    resource: Record

    def times(self) -> tuple[int, int]:
        if self.started_at is None:
            raise BadRecord("startTimeUnixNano must be a time between 1970 and 2200")
        if self.ended_at is None:
            raise BadRecord("endTimeUnixNano must be a time between 1970 and 2200")
        return self.started_at, max(self.started_at, self.ended_at)


class Log(NamedTuple):
    trace_id: str
    span_id: str
    name: str
    at: int | None
    attributes: Record
    resource: Record
    body: Record  # empty unless it is structured


def first_string(attributes: Record, *names: str) -> str:
    return next((value for name in names if (value := string(attributes, name))), "")


def flag(attributes: Record, name: str) -> bool | None:
    """Reads a boolean, which exporters write as text too."""
    value = attributes.get(name)
    if isinstance(value, str):
        return {"true": True, "false": False}.get(value.lower())
    return value if isinstance(value, bool) else None
