"""The increments of a reply: its regular form, whichever upstream and format it came from.

In one choice, calls never overlap: each is a `CallStart`, its `CallDelta`s and a `CallEnd`.
`fields` always holds what the gateway does not know and passes on.
"""

from dataclasses import dataclass, field
from enum import StrEnum

from feed.domain.events import Tokens
from observatory.gateway.wire import Json, as_count, as_object

CUT_REASONS = ("length", "content_filter")


class Api(StrEnum):
    CHAT = "chat/completions"
    RESPONSES = "responses"


def chat_keys(custom: bool) -> tuple[str, str]:
    """Returns the key of the call in an entry of `tool_calls`, and within that the key of its arguments."""
    return ("custom", "input") if custom else ("function", "arguments")


@dataclass(slots=True, eq=False)
class StreamedCall:
    choice: int
    id: str = ""
    name: str = ""
    arguments: str = ""  # so far; whole at its `CallEnd`
    custom: bool = False  # `arguments` is free text rather than JSON
    fields: Json = field(default_factory=dict)
    block: str = ""  # as the model wrote it, where it came as text
    cut: bool = False  # the reply ended before its arguments did

    def to_chat(self) -> Json:
        """Writes the call as an entry of an assistant message's `tool_calls`."""
        kind, key = chat_keys(self.custom)
        inner = {**as_object(self.fields.get(kind)), "name": self.name, key: self.arguments}
        return {**self.fields, "id": self.id, "type": kind, kind: inner}


@dataclass(frozen=True, slots=True)
class Envelope:
    """The top-level fields of a chunk or a response."""

    api: Api
    fields: Json


@dataclass(frozen=True, slots=True)
class Delta:
    choice: int
    text: str = ""
    fields: Json = field(default_factory=dict)  # beside the text, such as reasoning
    choice_fields: Json = field(default_factory=dict)  # beside the delta, such as logprobs


@dataclass(frozen=True, slots=True)
class Passed:
    """A Responses event that is neither text nor part of a call."""

    event: Json
    choice: int = 0


@dataclass(frozen=True, slots=True)
class CallAhead:
    """A call has begun, though too little of it is known to forward."""

    choice: int


@dataclass(frozen=True, slots=True)
class CallStart:
    call: StreamedCall
    fields: Json = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class CallDelta:
    """More of a call. One with only `fields` may follow the call's end."""

    call: StreamedCall
    arguments: str
    fields: Json = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class CallEnd:
    call: StreamedCall


@dataclass(frozen=True, slots=True)
class Finish:
    """A reader gives any number for a choice, and more may follow one. The policy gives exactly one."""

    choice: int
    reason: str
    choice_fields: Json = field(default_factory=dict)


_USAGE_NAMES = {
    "prompt_tokens": "input_tokens",
    "prompt_tokens_details": "input_tokens_details",
    "completion_tokens": "output_tokens",
    "completion_tokens_details": "output_tokens_details",
}
_CHAT_USAGE_NAMES = {theirs: ours for ours, theirs in _USAGE_NAMES.items()}


@dataclass(frozen=True, slots=True)
class ReportedUsage:
    fields: Json  # with the names of either format

    def to_chat(self) -> Json:
        return {_CHAT_USAGE_NAMES.get(name, name): value for name, value in self.fields.items()}

    def to_responses(self) -> Json:
        usage = {_USAGE_NAMES.get(name, name): value for name, value in self.fields.items()}
        for details, required in (("input", "cached_tokens"), ("output", "reasoning_tokens")):
            name = f"{details}_tokens_details"
            usage[name] = {required: 0, **as_object(usage.get(name))}
        return usage

    @property
    def tokens(self) -> Tokens:
        usage = self.to_responses()
        details = usage["input_tokens_details"]
        cache_read = as_count(details["cached_tokens"]) or as_count(usage.get("prompt_cache_hit_tokens"))
        cache_write = as_count(details.get("cache_write_tokens"))
        sent, output = as_count(usage.get("input_tokens")), as_count(usage.get("output_tokens"))
        reasoning = as_count(usage["output_tokens_details"]["reasoning_tokens"])
        if usage.get("total_tokens") == sent + output + reasoning:
            output += reasoning  # this upstream counts reasoning apart
        return Tokens(max(sent - cache_read - cache_write, 0), cache_read, cache_write, output)


Increment = Envelope | Delta | Passed | CallAhead | CallStart | CallDelta | CallEnd | Finish | ReportedUsage


def whole_call(call: StreamedCall) -> list[Increment]:
    return [CallStart(call, dict(call.fields)), CallDelta(call, call.arguments), CallEnd(call)]


def finish_reason(upstream_reason: str, made_calls: bool) -> str:
    if upstream_reason in CUT_REASONS:
        return upstream_reason
    if made_calls:
        return "tool_calls"
    return "function_call" if upstream_reason == "function_call" else "stop"
