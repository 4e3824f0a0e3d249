"""Reads a part of the type `tool`, whose state changes as the call goes on."""

from feed.clients.base import Record, mapping, required, string, timestamp
from feed.clients.call_results import CallResult, exited
from feed.clients.report import Report
from feed.domain.edits import patch_fields
from feed.domain.events import Kind, Status

_STOPPED_BY_PERSON = ("The user rejected permission", "The user dismissed this question")
_REFUSED = (*_STOPPED_BY_PERSON, "The user has specified a rule which prevents")
_CUT_SHORT = ("Tool execution aborted", "Task cancelled", "Cancelled")
_ABORTED_COMMAND = "User aborted the command"
_WITH_ADVICE = "with the following feedback"


def add(report: Report, part: Record, model: str) -> None:
    state = mapping(part, "state")
    if state.get("status") == "pending":  # its input is still streaming
        return
    call_id, name, arguments = required(part, "callID"), string(part, "tool"), mapping(state, "input")
    shown_name = string(arguments, "tool") if name == "invalid" else ""
    report.add(Kind.CALL_START, id=call_id, tool_name=shown_name or name, input=arguments, model=model)
    metadata = mapping(state, "metadata")
    if name == "task" and (agent_id := string(metadata, "sessionId")):
        report.add(
            Kind.AGENT,
            agent_id=agent_id,
            agent_type=string(arguments, "subagent_type"),
            title=string(arguments, "description"),
            spawned_by=call_id,
            background=metadata.get("background") is True,
        )
    if state.get("status") in ("completed", "error"):
        ended_at = max(report.at, timestamp(mapping(state, "time").get("end")) or 0)
        result = _result(name, state)
        # An edit's input does not show how many places it changed.
        diff = string(metadata, "diff") if name == "edit" and result.status is Status.SUCCESS else ""
        report.add(Kind.CALL_END, ended_at, id=call_id, **result._asdict(), **patch_fields(diff))


def ends_turn(part: Record) -> bool:
    error = string(mapping(part, "state"), "error")
    return error.startswith(_STOPPED_BY_PERSON) and _WITH_ADVICE not in error


def _result(name: str, state: Record) -> CallResult:
    metadata, output, error = mapping(state, "metadata"), string(state, "output"), string(state, "error")
    if state["status"] == "error":
        if metadata.get("interrupted") is True or error.startswith(_CUT_SHORT):
            return CallResult(Status.INTERRUPTED, error)
        return CallResult(Status.DENIED if error.startswith(_REFUSED) else Status.FAILURE, error)
    if name != "bash":
        return CallResult(Status.FAILURE if name == "invalid" else Status.SUCCESS, output)
    # OpenCode calls each command completed, even one that was killed by a person or at its timeout.
    if "exit" in metadata and type(metadata["exit"]) is not int:
        return CallResult(Status.INTERRUPTED if _ABORTED_COMMAND in output[-200:] else Status.FAILURE, output)
    return exited(metadata.get("exit"), output)
