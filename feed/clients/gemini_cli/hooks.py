"""Gemini CLI's hook payloads. They have no call ids, so the store matches calls by tool and input."""

from feed.clients.base import Record, content_text, mapping, required, string, timestamp, tool_input
from feed.clients.call_results import CallResult
from feed.clients.gemini_cli import content
from feed.clients.gemini_cli.source import SOURCE
from feed.clients.hook_payloads import HookReader, by_event, marker
from feed.clients.report import Report
from feed.domain.events import Channel, Kind, Status


def _begin(payload: Record, at: int) -> Report:
    at = timestamp(payload.get("timestamp")) or at
    return Report(SOURCE, Channel.HOOK, required(payload, "session_id"), at, cwd=string(payload, "cwd"))


def _prompt(report: Report, payload: Record) -> None:
    text = content.typed(string(payload, "prompt"))
    report.add(Kind.PROMPT if text else Kind.TURN_START, text=text)


def _call(payload: Record) -> Record:
    return {
        "tool_name": required(payload, "tool_name"),
        "input": tool_input(payload.get("tool_input")) or {},
        "matched_by_input": True,
    }


def _before_tool(report: Report, payload: Record) -> None:
    report.add(Kind.CALL_START, **_call(payload))


def _after_tool(report: Report, payload: Record) -> None:
    call, response = _call(payload), mapping(payload, "tool_response")
    text = content_text(response.get("llmContent"))
    if response.get("error"):
        result = content.refusal(string(mapping(response, "error"), "message") or text, Status.FAILURE)
    elif response:
        result = content.completion(call["tool_name"], text)
    else:
        result = CallResult(Status.UNKNOWN, "")
    patch = content.applied_patch(mapping(response, "returnDisplay"))
    report.add(Kind.CALL_END, **call, **result._asdict(), **patch)


def _notification(report: Report, payload: Record) -> None:
    if payload.get("notification_type") != "ToolPermission":
        return
    details = mapping(payload, "details")
    if command := string(details, "command"):
        report.add(Kind.PERMISSION, tool_name=content.SHELL, input={"command": command})
    else:
        report.add(Kind.PERMISSION, text=string(details, "title") or string(payload, "message"))


_READERS: dict[str, HookReader] = {
    "SessionStart": marker(Kind.SESSION_START),
    "BeforeAgent": _prompt,
    "BeforeTool": _before_tool,
    "Notification": _notification,
    "AfterTool": _after_tool,
    "AfterAgent": marker(Kind.TURN_END),  # its text joins all of the turn's messages, so it matches none
    "SessionEnd": marker(Kind.SESSION_END),
}
EVENTS = tuple(_READERS)
read = by_event(_begin, _READERS)
