"""The tool calls in a rollout as the model saw them: its response items."""

from feed.clients.base import Record, integer, mapping, records, required, string, tool_input
from feed.clients.codex import results
from feed.clients.codex.results import CodexResult
from feed.clients.codex.thread import Thread
from feed.clients.formats import forget, remember
from feed.domain.clock import MILLISECOND, SECOND
from feed.domain.events import Event, Kind, Status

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
    return [end_of(thread, call_id, CodexResult(stated_status(answer), names))]


def web_search_call(thread: Thread, call: Record) -> list[Event]:
    call_id = string(call, "id") or f"web-search-{thread.at}"
    fields = {"tool_name": "web_search", "input": mapping(call, "action"), "status": stated_status(call)}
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
    end = end_of(thread, call_id, result)
    if result.process:
        thread.processes = remember(thread.processes, result.process, [call_id, started_at])
        return [end._replace(presumed=True)]  # the model has moved on; the real end may come later
    if agent_id := results.spawned_agent(name, result):
        return [end, spawned(thread, agent_id, call_id)]
    return [end]


def _poll_output(thread: Thread, call_id: str, process: str, result: CodexResult) -> list[Event]:
    """Reads a poll's result. In older rollouts only a poll sees how a long command ended."""
    if result.process:
        return [end_of(thread, call_id, result._replace(status=Status.SUCCESS))]
    events = [end_of(thread, call_id, result)]
    if process in thread.processes and result.duration_ms is not None:
        command_id, started_at = thread.processes[process]
        thread.processes = forget(thread.processes, process)
        duration_ms = max(0, thread.at - started_at) // MILLISECOND
        events.append(end_of(thread, command_id, result._replace(duration_ms=duration_ms)))
    return events


def end_of(thread: Thread, call_id: str, result: CodexResult) -> Event:
    return thread.event(
        Kind.CALL_END,
        id=call_id,
        status=result.status,
        output=result.output,
        duration_ms=result.duration_ms,
        note=result.note,
    )


def spawned(thread: Thread, agent_id: str, call_id: str) -> Event:
    return thread.event(Kind.AGENT, agent_id=agent_id, spawned_by=call_id, background=True)


def stated_status(item: Record) -> Status:
    if isinstance(success := item.get("success"), bool) and "status" not in item:
        return Status.SUCCESS if success else Status.FAILURE
    return _STATUSES.get(string(item, "status"), Status.UNKNOWN)
