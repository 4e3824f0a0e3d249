"""What Qwen Code's tool results mean. It is a fork of Gemini CLI, and frames a command's output alike."""

from typing import Any, NamedTuple

from feed.clients.base import Record, content_text, mapping, string
from feed.clients.call_results import LAUNCHED
from feed.clients.gemini_cli import content
from feed.clients.report import Report
from feed.domain.events import Kind, Status


class CallEnding(NamedTuple):
    """How a call ended, which the transcript and each hook spell in their own way."""

    status: str  # "success", "error" or "cancelled"
    text: str  # what the model was told
    display: Record  # what the person was shown
    execution: str = ""
    error_type: str = ""


def response_text(part: Record) -> str:
    response = mapping(mapping(part, "functionResponse"), "response")
    return content_text(response.get("error") or response.get("output"))


def status_of(ending: CallEnding) -> Status:
    if ending.status == "cancelled":
        is_refused, otherwise = ending.execution == "not_started", Status.INTERRUPTED
    elif ending.status == "error":
        is_refused, otherwise = ending.error_type == "execution_denied", Status.FAILURE
    else:
        return Status.SUCCESS if ending.status == "success" else Status.UNKNOWN
    return Status.DENIED if is_refused else content.refusal(ending.text, otherwise).status


def add_end(report: Report, call_id: str, tool_name: str, ending: CallEnding, **fields: Any) -> None:
    status, output, note = status_of(ending), ending.text, ""
    if tool_name == content.SHELL:
        command = content.completion(tool_name, output)
        output, note = command.output, command.note
        if status is Status.SUCCESS and command.status is not Status.UNKNOWN:
            status = command.status  # older versions call a non-zero exit a success
    display = ending.display
    spawned = display.get("type") == "task_execution"
    in_background = spawned and display.get("executionMode") == "background"
    if spawned and status is Status.SUCCESS and display.get("status") == "failed":
        status = Status.FAILURE
    fields |= content.applied_patch(display)
    output = LAUNCHED if in_background and status is Status.SUCCESS else output
    report.add(
        Kind.CALL_END, id=call_id, tool_name=tool_name, status=status, output=output, note=note, **fields
    )
    if spawned and display.get("subagentSessionReady") is True:
        agent_type = string(display, "subagentName")
        report.add(
            Kind.AGENT,
            agent_id=f"{agent_type}-{call_id}",
            agent_type=agent_type,
            title=string(display, "taskDescription"),
            spawned_by=call_id,
            background=in_background,
        )
