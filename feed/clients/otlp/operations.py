"""What a framework's span says, in the same terms for every convention."""

from enum import Enum, auto
from itertools import takewhile
from typing import Any, NamedTuple

from feed.clients.base import Record, integer, parse_json
from feed.domain.events import Status, Tokens

SOURCE = "otlp"


class Role(Enum):
    AGENT = auto()
    MODEL = auto()
    TOOL = auto()
    CHAIN = auto()  # it only groups other operations


class ToolRequest(NamedTuple):
    id: str
    name: str
    input: Record | None


class ToolResult(NamedTuple):
    call_id: str
    output: str
    status: Status | None = None  # where the message states one


class SpanMessage(NamedTuple):
    role: str
    text: str
    has_calls: bool = False  # or their results
    requests: tuple[ToolRequest, ...] = ()
    results: tuple[ToolResult, ...] = ()


class Operation(NamedTuple):
    role: Role
    prompt: str = ""
    results: tuple[tuple[ToolRequest, ToolResult], ...] = ()  # that the model is given for the first time
    answer: SpanMessage | None = None
    concluded: bool = False  # the model says that it stopped of its own accord

    model: str = ""
    response_id: str = ""
    tokens: Tokens | None = None

    tool_name: str = ""
    call_id: str = ""
    input: Record | None = None
    output: str | None = None
    failed: bool = False  # though its span has no error


def new_prompt(messages: list[SpanMessage]) -> str:
    """Finds the prompt that nothing has followed yet, since every request repeats the conversation."""
    last = next(
        (message for message in reversed(messages) if message.role not in ("system", "developer")), None
    )
    return last.text if last and last.role == "user" and not last.has_calls else ""


def new_results(messages: list[SpanMessage]) -> tuple[tuple[ToolRequest, ToolResult], ...]:
    """Lists the results after the model's last message, each with its call."""
    requests = {request.id: request for message in messages for request in message.requests}
    unanswered = takewhile(lambda message: message.role != "assistant", reversed(messages))
    results = [result for message in reversed(list(unanswered)) for result in message.results]
    return tuple((requests[result.call_id], result) for result in results if result.call_id in requests)


def listed_records(value: Any) -> list[Record]:
    """Reads a list of objects: usually JSON text on a span, and structured on a log record."""
    listed = parse_json(value) if isinstance(value, str) else value
    return [each for each in listed if isinstance(each, dict)] if isinstance(listed, list) else []


def joined(messages: list[SpanMessage]) -> SpanMessage | None:
    """Joins a response that came in several parts."""
    if not messages:
        return None
    text = "\n".join(message.text for message in messages if message.text)
    return SpanMessage("assistant", text, any(message.has_calls for message in messages))


def first_count(attributes: Record, *names: str) -> int:
    return next((value for name in names if (value := integer(attributes, name)) is not None), 0)


def split_tokens(all_input: int, cache_read: int, cache_write: int, output: int) -> Tokens | None:
    """Takes cached tokens out of the input, unless a smaller input shows that the exporter already has."""
    cached = cache_read + cache_write
    tokens = Tokens(all_input - cached if all_input >= cached else all_input, cache_read, cache_write, output)
    return tokens if any(tokens) else None
