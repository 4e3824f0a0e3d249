"""OpenTelemetry's GenAI semantic conventions, with the earlier names that exporters still use."""

from feed.clients.base import Record, content_text, json_text, records, string, tool_input
from feed.clients.otlp.operations import (
    Operation,
    Role,
    SpanMessage,
    ToolRequest,
    ToolResult,
    first_count,
    listed_records,
    new_prompt,
    new_results,
    split_tokens,
)
from feed.clients.otlp.signals import first_string
from feed.domain.events import Tokens

_ROLES = {
    "invoke_agent": Role.AGENT,
    "invoke_workflow": Role.AGENT,
    "chat": Role.MODEL,
    "text_completion": Role.MODEL,
    "generate_content": Role.MODEL,
    "execute_tool": Role.TOOL,
}
_MEDIA_PARTS = ("blob", "uri", "file", "binary", "image-url")


def _role(attributes: Record) -> Role | None:
    if operation := string(attributes, "gen_ai.operation.name"):
        return _ROLES.get(operation)
    if "gen_ai.tool.name" in attributes:
        return Role.TOOL
    if "gen_ai.agent.name" in attributes:
        return Role.AGENT
    answered = "gen_ai.usage.output_tokens" in attributes or "gen_ai.usage.completion_tokens" in attributes
    return Role.MODEL if answered else None


def operation(attributes: Record) -> Operation | None:
    found = _role(attributes)
    if found is None:
        return None
    if found is Role.TOOL:
        return _tool(attributes)
    messages = [_message(each) for each in listed_records(attributes.get("gen_ai.input.messages"))]
    alternatives = listed_records(attributes.get("gen_ai.output.messages"))
    return Operation(
        found,
        prompt=new_prompt(messages),
        results=new_results(messages),
        answer=_message(alternatives[0]) if alternatives else None,
        model=first_string(attributes, "gen_ai.response.model", "gen_ai.request.model"),
        response_id=string(attributes, "gen_ai.response.id"),
        tokens=_tokens(attributes),
        concluded=_concluded(attributes),
    )


def _tool(attributes: Record) -> Operation:
    result = attributes.get("gen_ai.tool.call.result", attributes.get("tool_response"))
    return Operation(
        Role.TOOL,
        tool_name=string(attributes, "gen_ai.tool.name"),
        call_id=string(attributes, "gen_ai.tool.call.id"),
        input=tool_input(attributes.get("gen_ai.tool.call.arguments", attributes.get("tool_arguments"))),
        output=result if result is None or isinstance(result, str) else json_text(result),
    )


def _concluded(attributes: Record) -> bool:
    reasons = attributes.get("gen_ai.response.finish_reasons")
    return isinstance(reasons, list) and any(reason in ("stop", "end_turn", "STOP") for reason in reasons)


def _tokens(attributes: Record) -> Tokens | None:
    def used(*names: str) -> int:
        return first_count(attributes, *(f"gen_ai.usage.{name}" for name in names))

    return split_tokens(
        used("input_tokens", "prompt_tokens"),
        used("cache_read.input_tokens", "cache_read_input_tokens", "details.cache_read_tokens"),
        used(
            "cache_creation.input_tokens",
            "cache_write.input_tokens",
            "cache_creation_input_tokens",
            "details.cache_write_tokens",
        ),
        used("output_tokens", "completion_tokens"),
    )


def _message(message: Record) -> SpanMessage:
    parts = records(message, "parts")
    texts = [_part_text(part) for part in parts] or [content_text(message.get("content"))]
    requests = tuple(_request(part) for part in parts if part.get("type") == "tool_call")
    results = tuple(_result(part) for part in parts if part.get("type") == "tool_call_response")
    text = "\n".join(filter(None, texts))
    return SpanMessage(string(message, "role"), text, bool(requests or results), requests, results)


def _request(part: Record) -> ToolRequest:
    return ToolRequest(string(part, "id"), string(part, "name"), tool_input(part.get("arguments")))


def _result(part: Record) -> ToolResult:
    return ToolResult(string(part, "id"), content_text(part.get("response", part.get("result"))))


def _part_text(part: Record) -> str:
    if part.get("type") in _MEDIA_PARTS:
        return f"[{string(part, 'modality') or 'file'}]"
    return string(part, "content") if part.get("type") == "text" else ""
