"""Gemini CLI's hook payloads. They have no call ids, so the store matches calls by tool and input."""

from collections.abc import Callable

from feed.domain.events import Channel, Event, Kind, Status
from feed.sources.base import (
    Record,
    as_record,
    content_text,
    mapping,
    required,
    string,
    timestamp,
    tool_input,
)
from feed.sources.gemini_cli import SOURCE, content


def read(payload: Record, at: int) -> list[Event]:
    payload = as_record(payload, "the hook payload")
    reader = _READERS.get(required(payload, "hook_event_name"))
    if reader is None:
        return []
    common = Event(
        kind=Kind.SESSION,
        source=SOURCE,
        channel=Channel.HOOK,
        session_id=required(payload, "session_id"),
        at=timestamp(payload.get("timestamp")) or at,
        cwd=string(payload, "cwd"),
    )
    return reader(common, payload)


def _marker(kind: Kind) -> Callable[[Event, Record], list[Event]]:
    return lambda common, payload: [common._replace(kind=kind)]


def _prompt(common: Event, payload: Record) -> list[Event]:
    text = content.typed(string(payload, "prompt"))
    return [common._replace(kind=Kind.PROMPT if text else Kind.TURN_START, text=text)]


def _call(common: Event, kind: Kind, payload: Record) -> Event:
    return common._replace(
        kind=kind,
        tool_name=required(payload, "tool_name"),
        input=tool_input(payload.get("tool_input")) or {},
        matched_by_input=True,
    )


def _before_tool(common: Event, payload: Record) -> list[Event]:
    return [_call(common, Kind.CALL_START, payload)]


def _after_tool(common: Event, payload: Record) -> list[Event]:
    call, response = _call(common, Kind.CALL_END, payload), mapping(payload, "tool_response")
    text = content_text(response.get("llmContent"))
    if response.get("error"):
        result = content.refusal(string(mapping(response, "error"), "message") or text, Status.FAILURE)
    elif response:
        result = content.completion(call.tool_name, text)
    else:
        result = content.Result(Status.UNKNOWN, "")
    return [call._replace(**result._asdict())]


def _notification(common: Event, payload: Record) -> list[Event]:
    if payload.get("notification_type") != "ToolPermission":
        return []
    details = mapping(payload, "details")
    if command := string(details, "command"):
        return [common._replace(kind=Kind.PERMISSION, tool_name=content.SHELL, input={"command": command})]
    text = string(details, "title") or string(payload, "message")
    return [common._replace(kind=Kind.PERMISSION, text=text)]


_READERS: dict[str, Callable[[Event, Record], list[Event]]] = {
    "SessionStart": _marker(Kind.SESSION_START),
    "BeforeAgent": _prompt,
    "BeforeTool": _before_tool,
    "Notification": _notification,
    "AfterTool": _after_tool,
    "AfterAgent": _marker(Kind.TURN_END),  # its text joins all of the turn's messages, so it matches none
    "SessionEnd": _marker(Kind.SESSION_END),
}
EVENTS = tuple(_READERS)
