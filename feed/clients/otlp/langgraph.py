"""What LangChain and LangGraph put into their spans beside the conventions."""

import ast
import re
from contextlib import suppress

from feed.clients.base import Record, content_text, mapping, parse_object, string
from feed.clients.otlp.operations import Operation, Role
from feed.clients.otlp.signals import OtlpSpan

# `interrupt()` raises, and the span has only the exception's text.
_INTERRUPT = re.compile(
    r"(?:GraphInterrupt)?[(\[]{1,3}Interrupt\(value=(.*?)(?:, (?:id|resumable)=|\),?[)\]]+$|$)"
)
_LONGEST_INTERRUPT = 4_000


def question(span: OtlpSpan) -> str | None:
    """Returns what `interrupt()` asked, if it stopped this span."""
    found = _INTERRUPT.match(span.error[:_LONGEST_INTERRUPT].partition("\n")[0])
    if not found:
        return None
    with suppress(ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        value = ast.literal_eval(found[1])
        if isinstance(value, dict):
            value = value.get("question") or value.get("message")
        if isinstance(value, str):
            return value
    return found[1]


def refined(operation: Operation, attributes: Record) -> Operation:
    metadata = parse_object(string(attributes, "metadata"))
    if operation.role is Role.AGENT and "langgraph_node" in metadata:
        return operation._replace(role=Role.CHAIN)  # a node that is named "agent" is one step of many
    if operation.role is not Role.TOOL:
        return operation
    operation = operation._replace(call_id=operation.call_id or string(metadata, "lc_tool_call_id"))
    message = mapping(parse_object(operation.output or ""), "data")
    if "tool_call_id" not in message:
        return operation
    failed = message.get("status") == "error"
    return operation._replace(output=content_text(message.get("content")), failed=failed)
