"""The tool calls in a rollout as Codex ran them: its completed items, or the events of older versions."""

from collections.abc import Callable

from feed.clients.base import (
    Record,
    content_text,
    count,
    json_text,
    mapping,
    required,
    string,
    timestamp,
    tool_input,
)
from feed.clients.codex import results
from feed.clients.codex.results import CodexResult
from feed.clients.codex.rollout_calls import end_of, spawned, stated_status
from feed.clients.codex.thread import Thread
from feed.clients.formats import forget
from feed.domain.clock import MILLISECOND
from feed.domain.events import Event, Kind, Status

_COMMAND = "exec_command"


def _duration_ms(item: Record) -> int | None:
    span = mapping(item, "duration")
    return count(span, "secs") * 1000 + round(count(span, "nanos") / 1e6) if span else None


Ran = tuple[str, Record, CodexResult]  # a tool's name, its input and what came of it


def _command(item: Record) -> Ran:
    output = string(item, "aggregated_output") or string(item, "stdout") + string(item, "stderr")
    result, stated = results.exited(item.get("exit_code"), output, _duration_ms(item)), stated_status(item)
    if result.status is Status.UNKNOWN or stated in (Status.DENIED, Status.INTERRUPTED):
        result = result._replace(status=stated, note="")
    return _COMMAND, {"command": item.get("command")}, result


def _patch(item: Record) -> Ran:
    output = string(item, "stdout") + string(item, "stderr")
    return "apply_patch", {"changes": mapping(item, "changes")}, CodexResult(stated_status(item), output)


def _dynamic_tool(item: Record) -> Ran:
    output = content_text(item.get("content_items")) or string(item, "error")
    status = Status.FAILURE if item.get("success") is False else stated_status(item)
    arguments = tool_input(item.get("arguments")) or {}
    return string(item, "tool"), arguments, CodexResult(status, output, _duration_ms(item))


def _mcp_tool(item: Record) -> Ran:
    call, answer = mapping(item, "invocation") or item, mapping(item, "result")
    if error := string(answer, "Err") or string(mapping(item, "error"), "message"):
        result = CodexResult(Status.FAILURE, error)
    elif answer:
        result = results.mcp_result(mapping(answer, "Ok") or answer)
    else:
        result = CodexResult(stated_status(item), "")
    name = f"mcp__{string(call, 'server')}__{string(call, 'tool')}"
    return name, tool_input(call.get("arguments")) or {}, result._replace(duration_ms=_duration_ms(item))


def _image_view(item: Record) -> Ran:
    return "view_image", {"path": item.get("path")}, CodexResult(Status.SUCCESS, "[image]")


def _web_search(item: Record) -> Ran:
    found = json_text(item["results"]) if item.get("results") else ""
    action = mapping(item, "action") or {"query": item.get("query")}
    return "web_search", action, CodexResult(Status.SUCCESS, found)


# An item's type, or that of the event which older versions wrote in its place.
_RUNS: dict[str, Callable[[Record], Ran]] = {
    "CommandExecution": _command,
    "exec_command_end": _command,
    "FileChange": _patch,
    "patch_apply_end": _patch,
    "DynamicToolCall": _dynamic_tool,
    "McpToolCall": _mcp_tool,
    "mcp_tool_call_end": _mcp_tool,
    "ImageView": _image_view,
    "WebSearch": _web_search,
}


def finished(thread: Thread, item: Record, started_at: object = None) -> list[Event]:
    """Reads the end of a call that Codex ran. A call made by a code mode script has no other line."""
    kind = string(item, "type")
    if kind in ("SubAgentActivity", "CollabAgentToolCall"):
        return _collaboration(thread, item)
    if kind not in _RUNS:
        return []
    call_id = string(item, "call_id") or required(item, "id")
    name, arguments, result = _RUNS[kind](item)
    end = end_of(thread, call_id, result)
    process = string(item, "process_id")
    thread.processes = forget(thread.processes, process)
    if call_id in thread.open_calls:
        return [end]
    start = _began(thread, name, result, timestamp(started_at))
    if start is None:
        return [end._replace(tool_name=name, input=arguments, duration_ms=None)]
    at = max(0, min(start, thread.at))
    return [thread.event(Kind.CALL_START, at=at, id=call_id, tool_name=name, input=arguments), end]


def _began(thread: Thread, name: str, result: CodexResult, stated: int | None) -> int | None:
    """Finds when a call began, if the item tells. Codex starts its clock after a quick command ends."""
    if name == _COMMAND and not result.duration_ms:
        return None
    if stated or result.duration_ms is None:
        return stated
    return thread.at - result.duration_ms * MILLISECOND


def _collaboration(thread: Thread, item: Record) -> list[Event]:
    call_id, agent_id = string(item, "id"), string(item, "agent_thread_id")
    events = []
    if call_id in thread.open_calls:
        status = stated_status(item) if "status" in item else Status.SUCCESS
        # Its output follows on a line of its own.
        events.append(thread.event(Kind.CALL_END, id=call_id, status=status))
    if agent_id and item.get("kind") == "started":
        events.append(spawned(thread, agent_id, call_id))
    return events
