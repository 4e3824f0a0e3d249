"""Any agent framework's spans. A conversation is a session; without one, a trace is."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from feed.clients.base import BadRecord, string
from feed.clients.otlp import calls, genai, langgraph, openinference, vercel
from feed.clients.otlp.message_events import INFERENCE_EVENT
from feed.clients.otlp.operations import SOURCE, Operation, Role
from feed.clients.otlp.signals import Log, OtlpSpan, first_string
from feed.clients.report import Report, usage_id
from feed.domain.events import Channel, Event, Kind

_CONVERSATION = ("session.id", "gen_ai.conversation.id", "ai.telemetry.metadata.sessionId")


class SpanReader:
    """Reads the spans of one request, each with what the others say of it."""

    def __init__(self, spans: Sequence[OtlpSpan]) -> None:
        known = list(_operations(spans))
        self._operations = {_key(span): operation for span, operation in known}
        self._call_ids = calls.missing_ids(known)
        # A model span around other model spans only adds up their tokens.
        self._wrappers = {
            (span.trace_id, span.parent_id)
            for span, operation in known
            if operation.role is Role.MODEL and operation.tokens
        }

    def read(self, span: OtlpSpan) -> list[Event]:
        operation = self._operations.get(_key(span)) or _operation(span)
        if operation is None:
            return _outer_span(span)
        if _key(span) in self._wrappers:
            operation = operation._replace(tokens=None)
        if call_id := self._call_ids.get(_key(span)):
            operation = operation._replace(call_id=call_id)
        report = _report(span)
        if (question := langgraph.question(span)) is not None:
            _add_pause(report, span, operation, question)
            return report.events
        if operation.role is Role.TOOL:
            calls.start(report, span, operation)
            calls.end(report, span, operation)
        else:
            _add_exchange(report, span, operation)
        _add_ending(report, span, operation)
        return report.events


def read_log(log: Log, at: int) -> list[Event]:
    """Reads a model span's messages from a log record of their own."""
    if log.name != INFERENCE_EVENT or not log.trace_id or not log.span_id:
        return []
    span = OtlpSpan(log.trace_id, log.span_id, "", log.name, at, at, False, "", log.attributes, log.resource)
    report = _report(span)
    if operation := genai.operation(log.attributes):
        _add_exchange(report, span, operation)
    return report.events


def _key(span: OtlpSpan) -> tuple[str, str]:
    return span.trace_id, span.span_id


def _operations(spans: Sequence[OtlpSpan]) -> Iterator[tuple[OtlpSpan, Operation]]:
    for span in spans:
        with suppress(BadRecord):  # it is reported when that span is read
            if operation := _operation(span):
                yield span, operation


def _operation(span: OtlpSpan) -> Operation | None:
    attributes = span.attributes
    found = openinference.operation(attributes) or vercel.operation(attributes) or genai.operation(attributes)
    return langgraph.refined(found, attributes) if found else None


def _outer_span(span: OtlpSpan) -> list[Event]:
    """Reads an application's own span, which may name the conversation of the spans inside it."""
    names_it = string(span.attributes, "gen_ai.conversation.id")
    return _report(span).events if names_it and span.trace_id and span.span_id else []


def _conversation(span: OtlpSpan) -> str:
    return first_string(span.attributes, *_CONVERSATION) or first_string(span.resource, *_CONVERSATION)


def _report(span: OtlpSpan) -> Report:
    if not span.trace_id or not span.span_id:
        raise BadRecord(f"{'spanId' if span.trace_id else 'traceId'} must be a hex id that is not all zeros")
    started_at, ended_at = span.times()
    conversation = _conversation(span)
    # Telemetry names no folder, so the service stands for the project.
    service = string(span.resource, "service.name")
    project = "" if service.startswith("unknown_service") else service
    report = Report(SOURCE, Channel.OTLP, conversation or span.trace_id, ended_at, cwd=project)
    if conversation:
        report.add(Kind.SESSION_ALIAS, id=span.trace_id, at=started_at)
    return report


def _add_pause(report: Report, span: OtlpSpan, operation: Operation, question: str) -> None:
    """Reports a run that stops to ask a person, and goes on in a later trace."""
    # The root span ends next, which would end the wait. Its marker has this id, and the earlier time counts.
    report.add(Kind.TURN_END, id=span.trace_id, at=span.times()[0] - 1)
    if operation.role is Role.TOOL:
        calls.start(report, span, operation)
    report.add(Kind.PERMISSION, id=span.span_id, tool_name=operation.tool_name, text=question)


def _add_exchange(report: Report, span: OtlpSpan, operation: Operation) -> None:
    # The trace is the id, since an agent's span, its model's spans and their retries repeat the same words.
    if operation.prompt.strip():
        report.add(Kind.PROMPT, id=span.trace_id, text=operation.prompt, at=span.started_at)
    if operation.role is Role.MODEL and operation.tokens:
        within_trace = f"{span.trace_id}/{operation.response_id or span.span_id}"
        response_id = usage_id(operation.response_id, within_trace)
        report.add(Kind.USAGE, id=response_id, model=operation.model, tokens=operation.tokens)
    if operation.answer and operation.answer.text.strip():
        report.add(Kind.MESSAGE, id=span.trace_id, text=operation.answer.text, model=operation.model)
    if operation.role is Role.MODEL:
        calls.from_messages(report, span, operation)
        if not (span.parent_id or _conversation(span)):
            calls.join_traces(report, span, operation)


def _add_ending(report: Report, span: OtlpSpan, operation: Operation) -> None:
    if operation.role is Role.CHAIN and span.parent_id:
        return
    is_whole_run = operation.role is Role.AGENT or not span.parent_id
    if is_whole_run and span.failed and operation.role is not Role.TOOL:
        report.add(Kind.TURN_ERROR, id=span.trace_id, text=span.error)
    elif operation.role is Role.MODEL and calls.requests_of(operation):
        return
    elif is_whole_run or _is_final_answer(operation):
        report.add(Kind.TURN_END, id="" if span.parent_id else span.trace_id)


def _is_final_answer(operation: Operation) -> bool:
    """Tells whether a response ends the turn, for an application that has spans only for the model."""
    if operation.answer:
        return not operation.answer.has_calls and bool(operation.answer.text or operation.concluded)
    return operation.concluded
