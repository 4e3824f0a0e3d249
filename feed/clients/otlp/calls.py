"""A framework's tool calls, from its tool spans and from the calls and results in its model's messages."""

from collections.abc import Sequence

from feed.clients.otlp.operations import SOURCE, Operation, Role, ToolRequest
from feed.clients.otlp.signals import OtlpSpan
from feed.clients.report import Report
from feed.clients.unmarked_results import status_of
from feed.domain.clock import MILLISECOND
from feed.domain.events import Channel, Event, Kind, Status

# Local model servers number their calls from a small range, so shorter ids repeat.
_SHORTEST_ID = 9


def start(report: Report, span: OtlpSpan, operation: Operation) -> None:
    call_id, name = _identity(span, operation)
    report.add(Kind.CALL_START, at=span.started_at, id=call_id, tool_name=name, input=operation.input)


def end(report: Report, span: OtlpSpan, operation: Operation) -> None:
    started_at, ended_at = span.times()
    call_id, name = _identity(span, operation)
    failed = span.failed or operation.failed or "error.type" in span.attributes
    report.add(
        Kind.CALL_END,
        id=call_id,
        tool_name=name,
        # A span's status stays unset unless something failed.
        status=Status.FAILURE if failed else Status.SUCCESS,
        output=(operation.output or span.error or None) if failed else operation.output,
        duration_ms=round((ended_at - started_at) / MILLISECOND),
    )


def _identity(span: OtlpSpan, operation: Operation) -> tuple[str, str]:
    call_id = operation.call_id if len(operation.call_id) >= _SHORTEST_ID else span.span_id
    return call_id, operation.tool_name or span.name


def from_messages(report: Report, span: OtlpSpan, operation: Operation) -> None:
    """Ends the calls whose results went to the model, and starts those that it asked for."""
    for request, result in operation.results:
        if _is_unique(request):
            report.add(
                Kind.CALL_END,
                at=span.started_at,
                id=request.id,
                tool_name=request.name,
                input=request.input,
                output=result.output,
                status=result.status or status_of(result.output, {}),
                presumed=True,  # a tool span knows better
            )
    for request in requests_of(operation):
        report.add(Kind.CALL_START, id=request.id, tool_name=request.name, input=request.input)


def join_traces(report: Report, span: OtlpSpan, operation: Operation) -> None:
    """Joins the trace that asks for a call with the one that has its result, for requests with no parent."""
    for request in requests_of(operation):
        report.add(Kind.SESSION_ALIAS, id=_session_name(request))
    if answered := [request for request, _ in operation.results if _is_unique(request)]:
        origin = (SOURCE, Channel.OTLP, _session_name(answered[0]), report.at)
        report.events.append(Event(Kind.SESSION_ALIAS, *origin, id=span.trace_id))


def _session_name(request: ToolRequest) -> str:
    return f"otlp-{request.id}"


def requests_of(operation: Operation) -> list[ToolRequest]:
    """Lists the calls that the model asked for, where an id can join them with a result or a tool span."""
    return list(filter(_is_unique, operation.answer.requests if operation.answer else ()))


def _is_unique(request: ToolRequest) -> bool:
    """Rules out ids such as "call_0" and "functions.search:0", which come up again and again."""
    return len(request.id) >= _SHORTEST_ID and f"{request.name}:" not in request.id


def missing_ids(operations: Sequence[tuple[OtlpSpan, Operation]]) -> dict[tuple[str, str], str]:
    """Finds call ids for the tool spans that have none, in the model spans beside them."""
    unclaimed: dict[str, dict[str, ToolRequest]] = {}
    for span, operation in operations:
        asked = [*requests_of(operation), *(request for request, _ in operation.results)]
        unclaimed.setdefault(span.trace_id, {}).update((request.id, request) for request in asked)
    found = {}
    for span, operation in operations:
        if operation.role is Role.TOOL and not operation.call_id:
            requests = unclaimed[span.trace_id]
            alike = (request for request in requests.values() if request.name == operation.tool_name)
            if best := max(alike, key=lambda request: request.input == operation.input, default=None):
                found[span.trace_id, span.span_id] = requests.pop(best.id).id
    return found
