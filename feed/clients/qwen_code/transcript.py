"""Qwen Code's transcripts, of a session or of one subagent: Claude Code's lines around Gemini's parts.

The state holds `at`, the next free time.
"""

from collections.abc import Callable
from pathlib import Path

from feed.clients.base import (
    Record,
    as_record,
    count,
    integer,
    mapping,
    records,
    required,
    required_time,
    string,
    tool_input,
)
from feed.clients.formats import LogFile, LogFormat, State
from feed.clients.gemini_cli import content
from feed.clients.qwen_code import results
from feed.clients.qwen_code.source import SOURCE
from feed.clients.report import COMPACTED, Report, in_file_order, tokens_with_cached, usage_id
from feed.domain.events import Channel, Event, Kind, Status, Tokens

_TYPED_SUBTYPES = ("", "mid_turn_user_message")
_CANCELLED = ("Request was aborted", "The user aborted a request")  # as the providers' libraries say it
_BRIDGE = "tool_call"  # the tool through which the model calls those that are loaded on demand
_MAIN_PROMPT = "########"  # joins the session's id and the prompt's number, in the conversation's requests


def _recognises(record: Record, path: Path) -> bool:
    is_a_line = "sessionId" in record and "uuid" in record
    return is_a_line and ("parts" in mapping(record, "message") or "systemPayload" in record)


def _is_content(state: State, line: Record) -> bool:
    return "message" in line and not line.get("forkedFrom")


def _read(state: State, line: Record, file: LogFile) -> tuple[State, list[Event]]:
    kind = string(as_record(line), "type")
    reader = _READERS.get(string(line, "subtype") if kind == "system" else kind)
    if reader is None or line.get("forkedFrom"):
        return state, []
    report = Report(
        SOURCE,
        Channel.LOG,
        required(line, "sessionId"),
        in_file_order(required_time(line, "timestamp"), state.get("at", 0)),
        agent_id=string(line, "agentId"),
        agent_type=string(line, "agentName") if line.get("agentId") else "",
        cwd=string(line, "cwd"),
        branch="" if line.get("gitBranch") == "HEAD" else string(line, "gitBranch"),
    )
    reader(report, line)
    return {"at": report.at}, report.events


def _text(line: Record) -> str:
    parts = records(mapping(line, "message"), "parts")
    return "".join(string(part, "text") for part in parts if not part.get("thought"))


def _user(report: Report, line: Record) -> None:
    uuid = string(line, "uuid")
    is_typed = string(line, "provenance") in ("", "real_user") and string(line, "subtype") in _TYPED_SUBTYPES
    text = content.typed(string(mapping(line, "systemPayload"), "displayText") or _text(line))
    if is_typed and text and not report.agent_id:
        report.add(Kind.PROMPT, id=uuid, text=text)
    else:
        report.add(Kind.TURN_START, id=uuid)


def _assistant(report: Report, line: Record) -> None:
    uuid, text = string(line, "uuid"), _text(line)
    if usage := mapping(line, "usageMetadata"):
        names = ("promptTokenCount", "cachedContentTokenCount", "candidatesTokenCount", "totalTokenCount")
        # It stands in for the telemetry line, which alone has the response's id and a subagent's model.
        report.add(
            Kind.USAGE,
            id=uuid or f"{report.session_id}/{report.at}",
            presumed=True,
            tokens=_tokens(*(count(usage, name) for name in names)),
            model=string(line, "model"),
            context_window=integer(line, "contextWindowSize"),
        )
    if text.strip():
        report.add(Kind.MESSAGE, id=uuid, text=text)
    parts = records(mapping(line, "message"), "parts")
    calls = [call for part in parts if (call := mapping(part, "functionCall"))]
    for call in calls:
        name, arguments = string(call, "name"), tool_input(call.get("args"))
        if name == _BRIDGE and arguments and string(arguments, "name"):
            name, arguments = arguments["name"], tool_input(arguments.get("arguments"))
        report.add(Kind.CALL_START, id=required(call, "id"), tool_name=name, input=arguments)
    # A subagent's calls follow on lines of their own, and so come after this marker.
    if not calls and (text.strip() or not report.agent_id):
        report.add(Kind.TURN_END, id=uuid)


def _tokens(prompt: int, cached: int, answer: int, total: int) -> Tokens:
    """Takes the output from the total, since providers differ on whether the answer includes thoughts."""
    return tokens_with_cached(prompt, cached, 0, max(answer, total - prompt))


def _tool_result(report: Report, line: Record) -> None:
    result = mapping(line, "toolCallResult")
    for part in records(mapping(line, "message"), "parts"):
        if not (response := mapping(part, "functionResponse")):
            continue
        unstated = "error" if mapping(response, "response").get("error") else "success"  # in a subagent
        ending = results.CallEnding(
            status=string(result, "status") or unstated,
            text=results.response_text(part),
            display=mapping(result, "resultDisplay"),
            execution=string(result, "executionStatus"),
            error_type=string(result, "errorType"),
        )
        call_id = string(response, "id") or required(result, "callId")
        results.add_end(report, call_id, string(response, "name"), ending)
        if ending.status == "cancelled" and results.status_of(ending) is Status.DENIED:
            report.add(Kind.TURN_END, id=call_id)
        elif ending.status == "cancelled":
            # The results of a batch share their time, and so one marker.
            report.add(Kind.INTERRUPT, id=string(line, "timestamp"))


def _telemetry(report: Report, line: Record) -> None:
    event = mapping(mapping(line, "systemPayload"), "uiEvent")
    uuid = string(line, "uuid")
    is_main = _MAIN_PROMPT in string(event, "prompt_id") and not event.get("subagent_name")
    if event.get("event.name") == "qwen-code.api_response":
        names = ("input", "cached_content", "output", "total")
        report.add(
            Kind.USAGE,
            id=usage_id(string(event, "response_id"), f"{report.session_id}/{uuid}"),
            tokens=_tokens(*(count(event, f"{name}_token_count") for name in names)),
            model=string(event, "model"),
            background=not is_main,
        )
    elif event.get("event.name") == "qwen-code.api_error" and is_main:
        error = string(event, "error_message")
        if error.startswith(_CANCELLED):
            report.add(Kind.INTERRUPT, id=uuid)
        else:
            report.add(Kind.TURN_ERROR, id=uuid, text=error)


def _title(report: Report, line: Record) -> None:
    report.add(Kind.SESSION, title=string(mapping(line, "systemPayload"), "customTitle"))


def _compression(report: Report, line: Record) -> None:
    report.add(Kind.NOTICE, id=string(line, "uuid"), text=COMPACTED)


# By the line's type, or a system line's subtype.
_READERS: dict[str, Callable[[Report, Record], None]] = {
    "user": _user,
    "assistant": _assistant,
    "tool_result": _tool_result,
    "ui_telemetry": _telemetry,
    "custom_title": _title,
    "chat_compression": _compression,
}

LOG = LogFormat("qwen-code", SOURCE, _recognises, _read, _is_content)
