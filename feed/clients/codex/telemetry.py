"""Codex's log events. Call ids are those of its hooks and rollouts; nothing else here has an id."""

from collections.abc import Callable

from feed.clients.base import Record, count, integer, required, string, timestamp, tool_input
from feed.clients.codex import results
from feed.clients.codex.source import SOURCE
from feed.clients.codex.tools import SHELLS
from feed.clients.otlp.signals import Log, OtlpSpan, flag
from feed.clients.report import Report, tokens_with_cached
from feed.domain.events import Channel, Event, Kind, Status

_PREFIX = "codex."
_REDACTED = "[REDACTED]"
_SERVICES = (
    "codex_exec",
    "codex_cli_rs",
    "codex-tui",
    "codex_vscode",
    "codex_app_server",
    "codex-app-server",
)


def read_span(span: OtlpSpan) -> list[Event] | None:
    """Drops Codex's spans, which repeat its logs without naming the session."""
    return [] if string(span.resource, "service.name") in _SERVICES else None


def read_log(log: Log, at: int) -> list[Event] | None:
    if not log.name.startswith(_PREFIX):
        return None
    reader = _READERS.get(log.name.removeprefix(_PREFIX))
    if reader is None:
        return []
    attributes = log.attributes
    report = Report(
        SOURCE,
        Channel.OTLP,
        required(attributes, "conversation.id"),
        log.at or timestamp(attributes.get("event.timestamp")) or at,
        model=string(attributes, "model"),
    )
    reader(report, attributes)
    return report.events


def _prompt(report: Report, attributes: Record) -> None:
    text = string(attributes, "prompt")
    if text.strip() and text != _REDACTED:
        report.add(Kind.PROMPT, id=f"prompt-{report.at}", text=text)
    else:
        report.add(Kind.TURN_START)


def _stream_event(report: Report, attributes: Record) -> None:
    names = ("input", "cached", "cache_write", "output")
    tokens = tokens_with_cached(*(count(attributes, f"{name}_token_count") for name in names))
    if attributes.get("event.kind") == "response.completed" and any(tokens):
        report.add(Kind.USAGE, tokens=tokens, presumed=True)


def _call(attributes: Record) -> Record:
    return {"id": required(attributes, "call_id"), "tool_name": string(attributes, "tool_name")}


def _decision(report: Report, attributes: Record) -> None:
    call = _call(attributes)
    report.add(Kind.CALL_START, **call)
    decision = string(attributes, "decision").lower()
    if decision.startswith(("denied", "abort")):
        report.add(Kind.CALL_END, status=Status.DENIED, **call)
    elif decision.startswith("approved"):
        report.add(Kind.CALL_RUN, **call)


def _result(report: Report, attributes: Record) -> None:
    call = _call(attributes)
    result = results.read(call["tool_name"], string(attributes, "output"))
    # `success` only says that the tool answered: it is true of a command that exits with an error.
    status, answered = result.status, flag(attributes, "success")
    if status is Status.UNKNOWN and answered is False:
        status = Status.FAILURE
    elif status is Status.UNKNOWN and answered and call["tool_name"] not in SHELLS:
        status = Status.SUCCESS
    report.add(
        Kind.CALL_END,
        input=tool_input(attributes.get("arguments")),
        status=status,
        output=result.output,
        note=result.note,
        duration_ms=integer(attributes, "duration_ms"),
        **call,
    )


_READERS: dict[str, Callable[[Report, Record], None]] = {
    "user_prompt": _prompt,
    "sse_event": _stream_event,
    "tool_decision": _decision,
    "tool_result": _result,
}
