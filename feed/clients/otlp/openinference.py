"""OpenInference's conventions, which spell lists as numbered attribute names."""

import re
from collections import defaultdict
from typing import Any

from feed.clients.base import Record, content_text, parse_object, string, tool_input
from feed.clients.otlp.operations import (
    Operation,
    Role,
    SpanMessage,
    first_count,
    joined,
    new_prompt,
    split_tokens,
)
from feed.clients.otlp.signals import first_string

_ROLES = {"AGENT": Role.AGENT, "LLM": Role.MODEL, "TOOL": Role.TOOL, "CHAIN": Role.CHAIN}
_MESSAGE_FIELD = re.compile(r"llm\.(input|output)_messages\.([0-9]{1,9})\.message\.(.+)")


def operation(attributes: Record) -> Operation | None:
    found = _ROLES.get(string(attributes, "openinference.span.kind").upper())
    if found is Role.TOOL:
        output = attributes.get("output.value")
        return Operation(
            found,
            tool_name=string(attributes, "tool.name"),
            call_id=first_string(attributes, "tool.id", "tool_call.id"),
            input=tool_input(attributes.get("input.value")),
            output=None if output is None else content_text(output),
        )
    if found is Role.MODEL:
        return _model(attributes)
    return Operation(found) if found else None


def _model(attributes: Record) -> Operation:
    def used(name: str) -> int:
        return first_count(attributes, f"llm.token_count.{name}")

    return Operation(
        Role.MODEL,
        prompt=new_prompt(_messages(attributes, "input")),
        answer=joined(_messages(attributes, "output")),
        model=string(attributes, "llm.model_name"),
        response_id=string(parse_object(string(attributes, "output.value")), "id"),
        tokens=split_tokens(
            used("prompt"),
            used("prompt_details.cache_read"),
            used("prompt_details.cache_write"),
            used("completion"),
        ),
    )


def _messages(attributes: Record, direction: str) -> list[SpanMessage]:
    numbered: defaultdict[int, dict[str, Any]] = defaultdict(dict)
    for name, value in attributes.items():
        if (field := _MESSAGE_FIELD.fullmatch(name)) and field[1] == direction:
            numbered[int(field[2])][field[3]] = value
    return [_message(numbered[number]) for number in sorted(numbered)]


def _message(fields: Record) -> SpanMessage:
    kinds = {
        name: name.removesuffix("text") + "type" for name in fields if name.endswith("message_content.text")
    }
    parts = [string(fields, name) for name, kind in kinds.items() if fields.get(kind) != "reasoning"]
    text = string(fields, "content") or "\n".join(parts)
    has_calls = any(name.startswith(("tool_call", "function_call")) for name in fields)
    return SpanMessage(string(fields, "role"), "" if text == "__REDACTED__" else text, has_calls)
