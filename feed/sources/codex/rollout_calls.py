"""The tool calls in a rollout: as the model saw them (response items), and as Codex ran them (items)."""

from collections.abc import Callable

from feed.domain.clock import MILLISECOND, SECOND
from feed.domain.events import Event, Kind, Status
from feed.sources.base import (
    Record,
    content_text,
    count,
    integer,
    json_text,
    mapping,
    records,
    required,
    string,
    timestamp,
    tool_input,
)
from feed.sources.codex import results
from feed.sources.codex.results import Result
from feed.sources.codex.thread import Thread, forget, remember

_STATUSES = {
    "completed": Status.SUCCESS,
    "failed": Status.FAILURE,
    "declined": Status.DENIED,
    "interrupted": Status.INTERRUPTED,
}


def function_call(thread: Thread, call: Record) -> list[Event]:
    name, namespace = required(call, "name"), string(call, "namespace")
    if namespace.startswith("mcp__"):
        name = f"{namespace.rstrip('_')}__{name.lstrip('_')}"
    return _start(thread, call, name, tool_input(call.get("arguments", call.get("input"))))


def local_shell_call(thread: Thread, call: Record) -> list[Event]:
    return _start(thread, call, "local_shell", mapping(call, "action"))


def tool_search_call(thread: Thread, call: Record) -> list[Event]:
    if not string(call, "call_id"):  # the provider searched by itself
        return []
    return _start(thread, call, "tool_search", tool_input(call.get("arguments")))


def tool_search_output(thread: Thread, answer: Record) -> list[Event]:
    if not (call_id := string(answer, "call_id")):
        return []
    thread.open_calls = forget(thread.open_calls, call_id)
    names = "\n".join(string(tool, "name") for tool in records(answer, "tools"))
    return [_end(thread, call_id, Result(_status(answer), names))]


def web_search_call(thread: Thread, call: Record) -> list[Event]:
    call_id = string(call, "id") or f"web-search-{thread.at}"
    fields = {"tool_name": "web_search", "input": mapping(call, "action"), "status": _status(call)}
    return [thread.event(Kind.CALL_END, id=call_id, **fields)]


def _start(thread: Thread, call: Record, name: str, arguments: Record | None) -> list[Event]:
    call_id = required(call, "call_id")
    polled = integer(arguments or {}, "session_id") if name == "write_stdin" else None
    thread.open_calls = remember(thread.open_calls, call_id, [name, thread.at, str(polled or "")])
    thread.totals_inherited, thread.said = False, ""
    return [thread.event(Kind.CALL_START, id=call_id, tool_name=name, input=arguments)]


def call_output(thread: Thread, answer: Record) -> list[Event]:
    call_id = required(answer, "call_id")
    name, started_at, polled = thread.open_calls.get(call_id, ("", thread.at, ""))
    thread.open_calls = forget(thread.open_calls, call_id)
    result = results.read(name, answer.get("output"))
    if polled:
        return _poll_output(thread, call_id, polled, result)
    if result.duration_ms == 0 and thread.at - started_at < SECOND:
        # Codex starts its clock after a quick command has ended. A longer gap may be a wait for approval.
        result = result._replace(duration_ms=max(0, thread.at - started_at) // MILLISECOND)
    end = _end(thread, call_id, result)
    if result.process:
        thread.processes = remember(thread.processes, result.process, [call_id, started_at])
        return [end._replace(presumed=True)]  # the model has moved on; the real end may come later
    if agent_id := results.spawned_agent(name, result):
        return [end, _spawned(thread, agent_id, call_id)]
    return [end]


def _poll_output(thread: Thread, call_id: str, process: str, result: Result) -> list[Event]:
    """In older rollouts only a poll sees how a long command ended."""
    if result.process:
        return [_end(thread, call_id, result._replace(status=Status.SUCCESS))]
    events = [_end(thread, call_id, result)]
    if process in thread.processes and result.duration_ms is not None:
        command_id, started_at = thread.processes[process]
        thread.processes = forget(thread.processes, process)
        duration_ms = max(0, thread.at - started_at) // MILLISECOND
        events.append(_end(thread, command_id, result._replace(duration_ms=duration_ms)))
    return events


def _end(thread: Thread, call_id: str, result: Result) -> Event:
    return thread.event(
        Kind.CALL_END,
        id=call_id,
        status=result.status,
        output=result.output,
        duration_ms=result.duration_ms,
        note=result.note,
    )


def _spawned(thread: Thread, agent_id: str, call_id: str) -> Event:
    return thread.event(Kind.AGENT, agent_id=agent_id, spawned_by=call_id, background=True)


def _status(item: Record) -> Status:
    if isinstance(success := item.get("success"), bool) and "status" not in item:
        return Status.SUCCESS if success else Status.FAILURE
    return _STATUSES.get(string(item, "status"), Status.UNKNOWN)


def _duration_ms(item: Record) -> int | None:
    span = mapping(item, "duration")
    return count(span, "secs") * 1000 + round(count(span, "nanos") / 1e6) if span else None


Ran = tuple[str, Record, Result]  # a tool's name, its input and what came of it


def _command(item: Record) -> Ran:
    output = string(item, "aggregated_output") or string(item, "stdout") + string(item, "stderr")
    result, stated = results.exited(item.get("exit_code"), output, _duration_ms(item)), _status(item)
    if result.status is Status.UNKNOWN or stated in (Status.DENIED, Status.INTERRUPTED):
        result = result._replace(status=stated, note="")
    return "exec_command", {"command": item.get("command")}, result


def _patch(item: Record) -> Ran:
    output = string(item, "stdout") + string(item, "stderr")
    return "apply_patch", {"changes": mapping(item, "changes")}, Result(_status(item), output)


def _dynamic_tool(item: Record) -> Ran:
    output = content_text(item.get("content_items")) or string(item, "error")
    status = Status.FAILURE if item.get("success") is False else _status(item)
    arguments = tool_input(item.get("arguments")) or {}
    return string(item, "tool"), arguments, Result(status, output, _duration_ms(item))


def _mcp_tool(item: Record) -> Ran:
    call, answer = mapping(item, "invocation") or item, mapping(item, "result")
    if error := string(answer, "Err") or string(mapping(item, "error"), "message"):
        result = Result(Status.FAILURE, error)
    elif answer:
        result = results.mcp_result(mapping(answer, "Ok") or answer)
    else:
        result = Result(_status(item), "")
    name = f"mcp__{string(call, 'server')}__{string(call, 'tool')}"
    return name, tool_input(call.get("arguments")) or {}, result._replace(duration_ms=_duration_ms(item))


def _image_view(item: Record) -> Ran:
    return "view_image", {"path": item.get("path")}, Result(Status.SUCCESS, "[image]")


def _web_search(item: Record) -> Ran:
    found = json_text(item["results"]) if item.get("results") else ""
    return (
        "web_search",
        mapping(item, "action") or {"query": item.get("query")},
        Result(Status.SUCCESS, found),
    )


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
    """The end of a call that Codex ran. For a call made by a code mode script this is the only line."""
    kind = string(item, "type")
    if kind in ("SubAgentActivity", "CollabAgentToolCall"):
        return _collaboration(thread, item)
    if kind not in _RUNS:
        return []
    call_id = string(item, "call_id") or required(item, "id")
    name, arguments, result = _RUNS[kind](item)
    end = _end(thread, call_id, result)
    process = string(item, "process_id")
    thread.processes = forget(thread.processes, process)
    if call_id in thread.open_calls:
        return [end]
    start = timestamp(started_at) or thread.at - (result.duration_ms or 0) * MILLISECOND
    at = max(0, min(start, thread.at))
    return [thread.event(Kind.CALL_START, at=at, id=call_id, tool_name=name, input=arguments), end]


def _collaboration(thread: Thread, item: Record) -> list[Event]:
    call_id, agent_id = string(item, "id"), string(item, "agent_thread_id")
    events = []
    if call_id in thread.open_calls:
        status = _status(item) if "status" in item else Status.SUCCESS
        # Its output follows on a line of its own.
        events.append(thread.event(Kind.CALL_END, id=call_id, status=status))
    if agent_id and item.get("kind") == "started":
        events.append(_spawned(thread, agent_id, call_id))
    return events
