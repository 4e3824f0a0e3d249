"""Codex's hook payloads."""

import re
from collections.abc import Callable

from feed.domain.events import Channel, Event, Kind, Status
from feed.sources.base import Record, as_record, content_text, mapping, required, string, tool_input
from feed.sources.codex import SOURCE, results

EVENTS = (
    "SessionStart",
    "UserPromptSubmit",
    "PreToolUse",
    "PermissionRequest",
    "PostToolUse",
    "SubagentStart",
    "SubagentStop",
    "Stop",
    "Interrupt",
    "SessionEnd",
)

_SHELL = "exec_command"
# A hook joins a tool's namespace to its name with nothing between them.
_NAMESPACE = re.compile(r"^(?:collaboration|multi_agent_v1)(?=[a-z])|^clock(?=sleep$)")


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
        at=at,
        agent_id=string(payload, "agent_id"),
        turn_id=string(payload, "turn_id"),
        cwd=string(payload, "cwd"),
        model=string(payload, "model"),
    )
    return reader(common, payload)


def _session_start(common: Event, payload: Record) -> list[Event]:
    # After a compaction it fires in the middle of a turn.
    return [] if payload.get("source") == "compact" else [common._replace(kind=Kind.SESSION_START)]


def _session_end(common: Event, payload: Record) -> list[Event]:
    return [common._replace(kind=Kind.SESSION_END)]


def _prompt(common: Event, payload: Record) -> list[Event]:
    text = string(payload, "prompt")
    if common.agent_id or not text.strip():
        return [common._replace(kind=Kind.TURN_START, id=common.turn_id)]
    return [common._replace(kind=Kind.PROMPT, text=text)]


def _about_tool(common: Event, kind: Kind, payload: Record) -> Event:
    """The tool is named as in the rollout, so that a call keeps its name when that is read."""
    name = required(payload, "tool_name")
    return common._replace(
        kind=kind,
        id="" if kind is Kind.PERMISSION else required(payload, "tool_use_id"),
        tool_name=_SHELL if name == "Bash" else _NAMESPACE.sub("", name),
        input=tool_input(payload.get("tool_input")),
    )


def _before_tool(common: Event, payload: Record) -> list[Event]:
    return [_about_tool(common, Kind.CALL_START, payload)]


def _permission(common: Event, payload: Record) -> list[Event]:
    return [_about_tool(common, Kind.PERMISSION, payload)]


def _after_tool(common: Event, payload: Record) -> list[Event]:
    call = _about_tool(common, Kind.CALL_END, payload)
    response = payload.get("tool_response")
    if call.tool_name == _SHELL:  # the bare output, with no exit code
        result = results.Result(Status.UNKNOWN, content_text(response))
    elif isinstance(response, dict) and isinstance(response.get("content"), list):
        result = results.mcp_result(response)
    elif call.tool_name == "apply_patch":
        result = results.read(call.tool_name, response)
    else:  # any other tool fires this hook only when it has worked
        result = results.Result(Status.SUCCESS, content_text(response))
    events = [call._replace(status=result.status, output=result.output)]
    if agent_id := results.spawned_agent(call.tool_name, result):
        events.append(
            common._replace(kind=Kind.AGENT, agent_id=agent_id, spawned_by=call.id, background=True)
        )
    return events


def _subagent_start(common: Event, payload: Record) -> list[Event]:
    agent = common._replace(agent_id=required(payload, "agent_id"))
    return [
        agent._replace(kind=Kind.AGENT, agent_type=string(payload, "agent_type"), background=True),
        agent._replace(kind=Kind.TURN_START, id=common.turn_id),
    ]


def _subagent_stop(common: Event, payload: Record) -> list[Event]:
    return _stop(common, payload) if common.agent_id else []


def _stop(common: Event, payload: Record) -> list[Event]:
    end = common._replace(kind=Kind.TURN_END, id=common.turn_id)
    text = string(payload, "last_assistant_message")
    return [common._replace(kind=Kind.MESSAGE, text=text), end] if text.strip() else [end]


def _interrupt(common: Event, payload: Record) -> list[Event]:
    return [common._replace(kind=Kind.INTERRUPT, id=common.turn_id, status=Status.INTERRUPTED)]


def _model_response(common: Event, payload: Record) -> list[Event]:
    response_id, usage = string(payload, "response_id"), mapping(payload, "token_usage")
    if not response_id or not usage:
        return []
    return [common._replace(kind=Kind.USAGE, id=response_id, tokens=results.tokens(usage))]


_READERS: dict[str, Callable[[Event, Record], list[Event]]] = {
    "SessionStart": _session_start,
    "UserPromptSubmit": _prompt,
    "PreToolUse": _before_tool,
    "PermissionRequest": _permission,
    "PostToolUse": _after_tool,
    "SubagentStart": _subagent_start,
    "SubagentStop": _subagent_stop,
    "Stop": _stop,
    "Interrupt": _interrupt,
    "SessionEnd": _session_end,
    "PostModelRequest": _model_response,  # not registered: the rollout has the same counts
}
