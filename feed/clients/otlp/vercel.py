"""The Vercel AI SDK's `ai.*` attributes. Its `gen_ai.*` ones leave out calls, words and cached tokens."""

from feed.clients.base import (
    Record,
    content_text,
    json_text,
    mapping,
    parse_json,
    records,
    string,
    tool_input,
)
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
from feed.domain.events import Status

_RUNS = ("ai.generateText", "ai.streamText", "ai.generateObject", "ai.streamObject")
_ROLES = {
    "ai.toolCall": Role.TOOL,
    **dict.fromkeys(_RUNS, Role.AGENT),
    **{f"{run}.{request}": Role.MODEL for run in _RUNS for request in ("doGenerate", "doStream")},
}
_SPOKEN_PARTS = ("text", "image", "file")
_STATUSES = {"error-text": Status.FAILURE, "error-json": Status.FAILURE, "execution-denied": Status.DENIED}


def operation(attributes: Record) -> Operation | None:
    found = _ROLES.get(string(attributes, "ai.operationId"))
    if found is Role.TOOL:
        result = attributes.get("ai.toolCall.result")
        return Operation(
            found,
            tool_name=string(attributes, "ai.toolCall.name"),
            call_id=string(attributes, "ai.toolCall.id"),
            input=tool_input(attributes.get("ai.toolCall.args")),
            output=None if result is None else _unquoted(content_text(result)),
        )
    if found is Role.MODEL:
        return _model(attributes)
    return Operation(found) if found else None


def _model(attributes: Record) -> Operation:
    def used(*names: str) -> int:
        return first_count(attributes, *(f"ai.usage.{name}" for name in names))

    messages = [_message(each) for each in listed_records(attributes.get("ai.prompt.messages"))]
    requests = tuple(map(_request, listed_records(attributes.get("ai.response.toolCalls"))))
    text = first_string(attributes, "ai.response.text", "ai.response.object")
    return Operation(
        Role.MODEL,
        prompt=new_prompt(messages),
        results=new_results(messages),
        answer=SpanMessage("assistant", text, bool(requests), requests),
        concluded=string(attributes, "ai.response.finishReason") == "stop",
        model=first_string(attributes, "ai.response.model", "ai.model.id"),
        response_id=string(attributes, "ai.response.id"),
        tokens=split_tokens(
            used("inputTokens", "promptTokens"),
            used("inputTokenDetails.cacheReadTokens", "cachedInputTokens"),
            used("inputTokenDetails.cacheWriteTokens"),
            used("outputTokens", "completionTokens"),
        ),
    )


def _message(message: Record) -> SpanMessage:
    parts = records(message, "content")
    spoken = [_part_text(part) for part in parts if part.get("type") in _SPOKEN_PARTS]
    requests = tuple(_request(part) for part in parts if part.get("type") == "tool-call")
    results = tuple(_result(part) for part in parts if part.get("type") == "tool-result")
    text = string(message, "content") or "\n".join(spoken)
    return SpanMessage(string(message, "role"), text, bool(requests or results), requests, results)


def _part_text(part: Record) -> str:
    return string(part, "text") if part["type"] == "text" else f"[{part['type']}]"


def _request(part: Record) -> ToolRequest:
    arguments = part.get("input", part.get("args"))
    return ToolRequest(string(part, "toolCallId"), string(part, "toolName"), tool_input(arguments))


def _result(part: Record) -> ToolResult:
    output = mapping(part, "output")
    value = output.get("value", output.get("reason", part.get("result", "")))
    text = value if isinstance(value, str) else json_text(value)
    return ToolResult(string(part, "toolCallId"), text, _STATUSES.get(string(output, "type")))


def _unquoted(result: str) -> str:
    """Unquotes a result that is text, since every result is written as JSON."""
    return text if isinstance(text := parse_json(result), str) else result
