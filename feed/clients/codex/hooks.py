"""Codex's hook payloads."""

import re

from feed.clients.base import Record, content_text, mapping, required, string, tool_input
from feed.clients.codex import results
from feed.clients.codex.source import SOURCE
from feed.clients.hook_payloads import HookReader, by_event, last_message, marker, session_start
from feed.clients.report import Report
from feed.domain.events import Channel, Kind, Status

_SHELL = "exec_command"
# A hook joins a tool's namespace to its name with nothing between them.
_NAMESPACE = re.compile(r"^(?:collaboration|multi_agent_v1)(?=[a-z])|^clock(?=sleep$)")


def _begin(payload: Record, at: int) -> Report:
    return Report(
        SOURCE,
        Channel.HOOK,
        required(payload, "session_id"),
        at,
        agent_id=string(payload, "agent_id"),
        turn_id=string(payload, "turn_id"),
        cwd=string(payload, "cwd"),
        model=string(payload, "model"),
    )


def _prompt(report: Report, payload: Record) -> None:
    text = string(payload, "prompt")
    if report.agent_id or not text.strip():
        report.add(Kind.TURN_START, id=report.turn_id)
    else:
        report.add(Kind.PROMPT, text=text)


def _tool(payload: Record) -> Record:
    """Names the tool as the rollout does, so that a call keeps its name when that is read."""
    name = required(payload, "tool_name")
    return {
        "tool_name": _SHELL if name == "Bash" else _NAMESPACE.sub("", name),
        "input": tool_input(payload.get("tool_input")),
    }


def _before_tool(report: Report, payload: Record) -> None:
    report.add(Kind.CALL_START, **_tool(payload), id=required(payload, "tool_use_id"))


def _permission(report: Report, payload: Record) -> None:
    report.add(Kind.PERMISSION, **_tool(payload))


def _after_tool(report: Report, payload: Record) -> None:
    tool, call_id = _tool(payload), required(payload, "tool_use_id")
    result = _result(tool["tool_name"], payload.get("tool_response"))
    report.add(Kind.CALL_END, id=call_id, status=result.status, output=result.output, **tool)
    if agent_id := results.spawned_agent(tool["tool_name"], result):
        report.add(Kind.AGENT, agent_id=agent_id, spawned_by=call_id, background=True)


def _result(tool_name: str, response: object) -> results.CodexResult:
    if tool_name == _SHELL:  # the bare output, with no exit code
        return results.CodexResult(Status.UNKNOWN, content_text(response))
    if isinstance(response, dict) and isinstance(response.get("content"), list):
        return results.mcp_result(response)
    if tool_name == "apply_patch":
        return results.read(tool_name, response)
    # Any other tool fires this hook only when it has worked.
    return results.CodexResult(Status.SUCCESS, content_text(response))


def _subagent_start(report: Report, payload: Record) -> None:
    required(payload, "agent_id")
    report.add(Kind.AGENT, agent_type=string(payload, "agent_type"), background=True)
    report.add(Kind.TURN_START, id=report.turn_id)


def _subagent_stop(report: Report, payload: Record) -> None:
    if report.agent_id:
        _stop(report, payload)


def _stop(report: Report, payload: Record) -> None:
    last_message(report, payload)
    report.add(Kind.TURN_END, id=report.turn_id)


def _interrupt(report: Report, payload: Record) -> None:
    report.add(Kind.INTERRUPT, id=report.turn_id, status=Status.INTERRUPTED)


def _model_response(report: Report, payload: Record) -> None:
    response_id, usage = string(payload, "response_id"), mapping(payload, "token_usage")
    if response_id and usage:
        report.add(Kind.USAGE, id=response_id, tokens=results.tokens(usage))


_READERS: dict[str, HookReader] = {
    "SessionStart": session_start,
    "UserPromptSubmit": _prompt,
    "PreToolUse": _before_tool,
    "PermissionRequest": _permission,
    "PostToolUse": _after_tool,
    "SubagentStart": _subagent_start,
    "SubagentStop": _subagent_stop,
    "Stop": _stop,
    "Interrupt": _interrupt,
    "SessionEnd": marker(Kind.SESSION_END),
    "PostModelRequest": _model_response,
}
# Not worth registering: the rollout has the same counts.
EVENTS = tuple(name for name in _READERS if name != "PostModelRequest")
read = by_event(_begin, _READERS)
