"""Claude Code's spans. They add to its log events where a turn ends and which call spawned a subagent."""

from collections.abc import Callable

from feed.clients.base import Record, integer, required, string
from feed.clients.claude_code import telemetry_logs
from feed.clients.claude_code.results import SPAWNING_TOOLS
from feed.clients.claude_code.source import SOURCE
from feed.clients.otlp.signals import OtlpSpan, first_string, flag
from feed.clients.report import Report
from feed.domain.events import Channel, Event, Kind, Status

_PREFIX = "claude_code."


def read(span: OtlpSpan) -> list[Event] | None:
    if not span.name.startswith(_PREFIX):
        return None
    reader = _READERS.get(span.name.removeprefix(_PREFIX))
    if reader is None:
        return []
    session_id = required(span.attributes, "session.id")
    # Inside a subagent, the conversation's id is the subagent's.
    agent_id = first_string(span.attributes, "agent_id", "gen_ai.conversation.id")
    _, ended_at = span.times()
    report = Report(
        SOURCE, Channel.OTLP, session_id, ended_at, agent_id="" if agent_id == session_id else agent_id
    )
    reader(report, span)
    return report.events


def _interaction(report: Report, span: OtlpSpan) -> None:
    report.add(Kind.TURN_END)


def _request(report: Report, span: OtlpSpan) -> None:
    attributes = span.attributes
    response_id = first_string(attributes, "request_id", "gen_ai.response.id")
    if response_id and any(tokens := telemetry_logs.tokens(attributes)):
        model = string(attributes, "model")
        background = not telemetry_logs.in_conversation(string(attributes, "query_source_safe"))
        report.add(Kind.USAGE, id=response_id, model=model, tokens=tokens, background=background)
    if report.agent_id and span.parent_id:
        report.add(Kind.SPAWN, id=span.parent_id)


def _call(span: OtlpSpan) -> Record:
    return {"id": string(span.attributes, "tool_use_id"), "tool_name": string(span.attributes, "tool_name")}


def _tool(report: Report, span: OtlpSpan) -> None:
    if (call := _call(span))["id"]:
        report.add(Kind.CALL_START, at=span.started_at, input=_input(span.attributes), **call)


def _input(attributes: Record) -> Record | None:
    """Reads the one argument that a span names, where it is the whole input and so hides nothing."""
    if command := string(attributes, "full_command"):
        return {"command": command}
    path = string(attributes, "file_path")
    return {"file_path": path} if path and attributes.get("tool_name") == "Read" else None


def _approval(report: Report, span: OtlpSpan) -> None:
    if (call := _call(span))["id"] and span.attributes.get("decision") == "reject":
        report.add(Kind.CALL_END, status=Status.DENIED, **call)


def _execution(report: Report, span: OtlpSpan) -> None:
    if not (call := _call(span))["id"]:
        return
    failed = span.failed or flag(span.attributes, "success") is False
    report.add(Kind.CALL_RUN, at=span.started_at, **call)
    report.add(
        Kind.CALL_END,
        status=Status.FAILURE if failed else Status.SUCCESS,
        output=(span.error or None) if failed else None,
        duration_ms=integer(span.attributes, "duration_ms"),
        **call,
    )
    if call["tool_name"] in SPAWNING_TOOLS and span.span_id:
        report.add(Kind.SPAWN, id=span.span_id, spawned_by=call["id"], agent_id="")


_READERS: dict[str, Callable[[Report, OtlpSpan], None]] = {
    "interaction": _interaction,
    "llm_request": _request,
    "tool": _tool,
    "tool.blocked_on_user": _approval,
    "tool.execution": _execution,
}
