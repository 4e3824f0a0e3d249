"""Copilot CLI's `events.jsonl`, which holds a session and its subagents.

The state holds `session`, `cwd`, `branch`, `started_at`, `at` (the next free time), `calls` (the tool, match
key and agent of each open call) and `requests` (the call of each open request). `usage` keeps its own.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from feed.clients.base import (
    BadRecord,
    Record,
    as_record,
    content_text,
    mapping,
    records,
    required,
    required_time,
    string,
    timestamp,
    tool_input,
)
from feed.clients.call_results import CallResult
from feed.clients.copilot_cli import calls, usage
from feed.clients.copilot_cli.source import SOURCE
from feed.clients.formats import LogFile, LogFormat, State, forget, remember
from feed.clients.report import COMPACTED, Report, in_file_order
from feed.domain.events import Channel, Event, Kind, Status, request_id

_ERRORS = {"denied": Status.DENIED, "rejected": Status.DENIED, "interrupted": Status.INTERRUPTED}

Reader = Callable[[Report, Record, State], None]


def _recognises(record: Record, path: Path) -> bool:
    return record.get("type") == "session.start" and "sessionId" in mapping(record, "data")


def _read(state: State, line: Record, file: LogFile) -> tuple[State, list[Event]]:
    kind, data = string(as_record(line), "type"), mapping(line, "data")
    if kind not in _READERS:
        return state, []
    at, state = required_time(line, "timestamp"), dict(state)
    if kind == "session.start":
        state = {
            "session": required(data, "sessionId"),
            "started_at": min(at, timestamp(data.get("startTime")) or at),
        }
    if "session" not in state:
        raise BadRecord("no session.start line comes before this one")
    if context := mapping(data, "context"):
        state |= {"cwd": string(context, "cwd"), "branch": string(context, "branch")}
    report = Report(
        SOURCE,
        Channel.LOG,
        state["session"],
        in_file_order(at, state.get("at", 0)),
        agent_id=string(line, "agentId") or string(data, "parentToolCallId"),
        cwd=state.get("cwd", ""),
        branch=state.get("branch", ""),
    )
    _READERS[kind](report, line, state)
    state["at"] = report.at
    # A fork begins with its parent's lines, which keep their times.
    return state, report.events if at >= state["started_at"] else []


def _marker(kind: Kind) -> Reader:
    return lambda report, line, state: report.add(kind, id=string(line, "id"))


def _prompt(report: Report, line: Record, state: State) -> None:
    data = mapping(line, "data")
    text = string(data, "content")
    # Skills, background jobs and autopilot speak as the user too, and say so.
    if text.strip() and not report.agent_id and string(data, "source") in ("", "user"):
        report.add(Kind.PROMPT, id=string(line, "id"), text=text)
    else:
        report.add(Kind.TURN_START, id=string(line, "id"))


def _answer(report: Report, line: Record, state: State) -> None:
    data, line_id = mapping(line, "data"), string(line, "id")
    usage.note_answer(report, data, state)
    if (text := string(data, "content")).strip():
        report.add(Kind.MESSAGE, id=line_id, text=text, model=string(data, "model"))
    if not records(data, "toolRequests") and data.get("phase") != "commentary":
        report.add(Kind.TURN_END, id=line_id)


def _open_call(state: State, call_id: str) -> dict[str, Any]:
    """Gives the fields that every event of a call has."""
    tool_name, match_key, agent_id = state.get("calls", {}).get(call_id, ("", "", None))
    own_agent = {} if agent_id is None else {"agent_id": agent_id}
    return {"id": call_id, "tool_name": tool_name, "match_key": match_key, **own_agent}


def _call_start(report: Report, line: Record, state: State) -> None:
    data = mapping(line, "data")
    call_id, arguments = required(data, "toolCallId"), tool_input(data.get("arguments"))
    call = [string(data, "toolName"), calls.match_key(report.agent_id, arguments), report.agent_id]
    state["calls"] = remember(state.get("calls", {}), call_id, call)
    report.add(Kind.CALL_START, input=arguments, model=string(data, "model"), **_open_call(state, call_id))


def _call_end(report: Report, line: Record, state: State) -> None:
    data = mapping(line, "data")
    call, error = _open_call(state, required(data, "toolCallId")), mapping(data, "error")
    if data.get("success") is True:
        text = content_text(mapping(data, "result").get("content"))
        result = calls.completion(call["tool_name"], text, mapping(data, "shellExecution").get("exitCode"))
    else:
        result = CallResult(_ERRORS.get(string(error, "code"), Status.FAILURE), string(error, "message"))
    report.add(Kind.CALL_END, **call, **result._asdict())
    state["calls"] = forget(state.get("calls", {}), call["id"])


def _request(report: Report, line: Record, state: State) -> None:
    data = mapping(line, "data")
    own_id, request = required(data, "requestId"), mapping(data, "permissionRequest")
    call = _open_call(state, string(request, "toolCallId"))
    state["requests"] = remember(state.get("requests", {}), own_id, call["id"])
    report.add(
        Kind.PERMISSION,
        id=request_id(call["id"], own_id),
        agent_id=call.get("agent_id", report.agent_id),
        tool_name=call["tool_name"] or string(request, "kind"),
        text=string(request, "fullCommandText") or string(request, "intention"),
    )


def _decision(report: Report, line: Record, state: State) -> None:
    data = mapping(line, "data")
    own_id, verdict = required(data, "requestId"), string(mapping(data, "result"), "kind")
    if own_id not in state.get("requests", {}):
        return
    call = _open_call(state, state["requests"][own_id])
    state["requests"] = forget(state["requests"], own_id)
    report.add(Kind.ANSWER, id=request_id(call["id"], own_id), agent_id=call.get("agent_id", report.agent_id))
    if call["match_key"] and verdict.startswith("approved"):
        report.add(Kind.CALL_RUN, **call)
    elif call["match_key"] and verdict.startswith(("denied", "cancelled")):  # Esc writes no completion
        report.add(Kind.CALL_END, status=Status.DENIED, **call)


def _subagent(report: Report, line: Record, state: State) -> None:
    data = mapping(line, "data")
    call_id = required(data, "toolCallId")
    report.add(
        Kind.AGENT,
        agent_id=string(line, "agentId") or call_id,
        agent_type=string(data, "agentName"),
        # Without a type, the description is that of the kind of agent.
        title=string(data, "agentDescription") if "agentType" in data else "",
        spawned_by=call_id,
        background=data.get("executionMode") == "background",
    )


def _subagent_end(report: Report, line: Record, state: State) -> None:
    agent_id = string(line, "agentId") or required(mapping(line, "data"), "toolCallId")
    report.add(Kind.TURN_END, id=string(line, "id"), agent_id=agent_id)


def _error(report: Report, line: Record, state: State) -> None:
    report.add(Kind.TURN_ERROR, id=string(line, "id"), text=string(mapping(line, "data"), "message"))


def _compaction(report: Report, line: Record, state: State) -> None:
    if mapping(line, "data").get("success") is not False:
        report.add(Kind.NOTICE, id=string(line, "id"), text=COMPACTED)


def _shutdown(report: Report, line: Record, state: State) -> None:
    usage.read_totals(report, mapping(line, "data"), state)
    report.add(Kind.SESSION_END, id=string(line, "id"))


_READERS: dict[str, Reader] = {
    "session.start": _marker(Kind.SESSION_START),
    "session.resume": _marker(Kind.SESSION_START),
    "session.usage_record": usage.read_record,
    "session.error": _error,
    "session.compaction_complete": _compaction,
    "session.shutdown": _shutdown,
    "user.message": _prompt,
    "assistant.message": _answer,
    "tool.execution_start": _call_start,
    "tool.execution_complete": _call_end,
    "permission.requested": _request,
    "permission.completed": _decision,
    "subagent.started": _subagent,
    "subagent.completed": _subagent_end,
    "subagent.failed": _subagent_end,
    "abort": _marker(Kind.INTERRUPT),
}

LOG = LogFormat("copilot-cli-events", SOURCE, _recognises, _read)
