"""Qwen Code's hook payloads. They look like Claude Code's, but come at other moments."""

from feed.clients.base import (
    Record,
    content_text,
    integer,
    mapping,
    records,
    required,
    string,
    timestamp,
    tool_input,
)
from feed.clients.gemini_cli import content
from feed.clients.hook_payloads import (
    HookReader,
    by_event,
    last_message,
    marker,
    permission_request,
    session_start,
)
from feed.clients.qwen_code import results
from feed.clients.qwen_code.results import CallEnding
from feed.clients.qwen_code.source import SOURCE
from feed.clients.report import Report
from feed.domain.events import Channel, Kind


def _begin(payload: Record, at: int) -> Report:
    return Report(
        SOURCE,
        Channel.HOOK,
        required(payload, "session_id"),
        timestamp(payload.get("timestamp")) or at,
        agent_id=string(payload, "agent_id"),
        cwd=string(payload, "cwd"),
        model=string(payload, "model"),
        context_window=integer(payload, "context_limit"),
    )


def _prompt(report: Report, payload: Record) -> None:
    """Reads a prompt. The hook also fires after each round of tools, when nothing was submitted."""
    if (text := content.typed(string(payload, "submitted_prompt"))) and not report.agent_id:
        report.add(Kind.PROMPT, text=text)


def _call_start(report: Report, payload: Record) -> None:
    """Reads the start of a call. The hook comes after any approval, so the call also runs."""
    # `tool_use_id` is made up for the hook. A version without the log's id leaves its calls to the log.
    if call_id := string(payload, "tool_call_id"):
        arguments = tool_input(payload.get("tool_input"))
        report.add(Kind.CALL_START, id=call_id, tool_name=string(payload, "tool_name"), input=arguments)
        report.add(Kind.CALL_RUN, id=call_id)


def _add_end(report: Report, call: Record, ending: CallEnding) -> None:
    if call_id := string(call, "tool_call_id"):
        fields = {"input": tool_input(call.get("tool_input")), "duration_ms": integer(call, "duration_ms")}
        results.add_end(report, call_id, string(call, "tool_name"), ending, **fields)


def _call_success(report: Report, payload: Record) -> None:
    response = mapping(payload, "tool_response")
    text = content_text(response.get("llmContent"))
    _add_end(report, payload, CallEnding("success", text, mapping(response, "returnDisplay")))


def _call_failure(report: Report, payload: Record) -> None:
    status = "cancelled" if payload.get("is_interrupt") is True else "error"
    _add_end(report, payload, CallEnding(status, string(payload, "error"), {}))


def _batch(report: Report, payload: Record) -> None:
    """Ends every call of a response. Those that were refused or invalid have no other hook."""
    for call in records(payload, "tool_calls"):
        response = mapping(call, "tool_response")
        ending = CallEnding(
            status=string(call, "status"),
            text="".join(map(results.response_text, records(response, "response_parts"))),
            display=mapping(response, "result_display"),
            execution=string(response, "execution_status"),
            error_type=string(response, "error_type"),
        )
        _add_end(report, call, ending)


def _notification(report: Report, payload: Record) -> None:
    kind = payload.get("notification_type")
    if kind == "permission_prompt":
        report.add(Kind.PERMISSION, text=string(payload, "message"))
    elif kind == "idle_prompt":  # all that follows a refusal or an interruption
        report.add(Kind.TURN_END)


def _stop(report: Report, payload: Record) -> None:
    last_message(report, payload)
    report.add(Kind.TURN_END)


def _stop_failure(report: Report, payload: Record) -> None:
    report.add(Kind.TURN_ERROR, text=string(payload, "error_details") or string(payload, "error"))


def _subagent_start(report: Report, payload: Record) -> None:
    required(payload, "agent_id")
    report.add(Kind.TURN_START, agent_type=string(payload, "agent_type"))


def _subagent_stop(report: Report, payload: Record) -> None:
    required(payload, "agent_id")
    _stop(report, payload)


_READERS: dict[str, HookReader] = {
    "SessionStart": session_start,
    "SessionEnd": marker(Kind.SESSION_END),
    "UserPromptSubmit": _prompt,
    "PreToolUse": _call_start,
    "PostToolUse": _call_success,
    "PostToolUseFailure": _call_failure,
    "PostToolBatch": _batch,
    "PermissionRequest": permission_request,
    "Notification": _notification,
    "Stop": _stop,
    "StopFailure": _stop_failure,
    "SubagentStart": _subagent_start,
    "SubagentStop": _subagent_stop,
}
EVENTS = tuple(_READERS)
read = by_event(_begin, _READERS)
