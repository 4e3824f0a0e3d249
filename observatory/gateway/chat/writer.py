"""Writes increments as chat chunks, or as one whole completion."""

import time
from collections import defaultdict

from observatory.gateway import wire
from observatory.gateway.config import OPENAI_JSON
from observatory.gateway.errors import GatewayError
from observatory.gateway.increments import (
    Api,
    CallDelta,
    CallEnd,
    CallStart,
    Delta,
    Envelope,
    Finish,
    Increment,
    ReportedUsage,
    StreamedCall,
    chat_keys,
)

_IDENTITY = ("id", "created", "model")


class _Head:
    """The top-level fields. A reply keeps one id, even where the upstream's changes."""

    def __init__(self, request: wire.Json) -> None:
        self.fields: wire.Json = {}
        self._identity = {
            "id": wire.new_id("chatcmpl-"),
            "created": int(time.time()),
            "model": request.get("model"),
        }
        self._fixed = False

    def update(self, envelope: Envelope) -> None:
        if envelope.api is Api.CHAT:
            self.fields |= wire.without(envelope.fields, *_IDENTITY)
        if not self._fixed:
            names = _IDENTITY if envelope.api is Api.CHAT else ("model",)
            self._identity |= {name: envelope.fields[name] for name in names if envelope.fields.get(name)}

    def take(self, kind: str) -> wire.Json:
        fields, self.fields, self._fixed = self.fields, {}, True
        return {**self._identity, "object": kind, **fields}


class ChatStream:
    def __init__(self, request: wire.Json) -> None:
        self._head = _Head(request)
        self._wants_usage = bool(wire.as_object(request.get("stream_options")).get("include_usage"))
        self._usage: ReportedUsage | None = None
        self._calls: dict[int, list[StreamedCall]] = {}  # of each choice that has begun

    def write(self, increments: list[Increment]) -> bytes:
        chunks = [chunk for increment in increments if (chunk := self._chunk(increment))]
        if self._usage and increments and isinstance(increments[-1], Finish):
            # A client that did not ask for usage may not expect a chunk without choices.
            if self._wants_usage:
                chunks.append({**self._head.take("chat.completion.chunk"), "choices": []})
            chunks[-1]["usage"] = self._usage.to_chat()
        return b"".join(map(_event, chunks))

    def fail(self, error: GatewayError) -> bytes:
        return _event({"error": error.error})

    def _chunk(self, increment: Increment) -> wire.Json | None:
        match increment:
            case Envelope():
                self._head.update(increment)
            case ReportedUsage():
                self._usage = increment
            case Delta() if increment.text or increment.fields or increment.choice_fields:
                delta = (
                    {**increment.fields, "content": increment.text} if increment.text else increment.fields
                )
                return self._choice(increment.choice, delta, increment.choice_fields)
            case CallStart() | CallDelta():
                return self._call_chunk(increment)
            case Finish():
                return self._choice(
                    increment.choice, {}, {**increment.choice_fields, "finish_reason": increment.reason}
                )
        return None

    def _call_chunk(self, increment: CallStart | CallDelta) -> wire.Json:
        call = increment.call
        kind, key = chat_keys(call.custom)
        entry = dict(increment.fields)
        inner = wire.as_object(entry.get(kind))
        chunk = self._choice(call.choice, {"tool_calls": [entry]}, {})
        if isinstance(increment, CallStart):
            self._calls[call.choice].append(call)
            entry |= {"id": call.id, "type": kind, kind: {**inner, "name": call.name, key: ""}}
        else:
            entry[kind] = {**inner, key: increment.arguments}
        entry["index"] = self._calls[call.choice].index(call)
        return chunk

    def _choice(self, index: int, delta: wire.Json, fields: wire.Json) -> wire.Json:
        if index not in self._calls:
            self._calls[index] = []
            delta = {"role": "assistant", **delta}
        choice = {"index": index, "delta": delta, "finish_reason": None, **fields}
        return {**self._head.take("chat.completion.chunk"), "choices": [choice]}


def whole_completion(request: wire.Json, increments: list[Increment], output_mode: str) -> wire.Json:
    head = _Head(request)
    usage = {}
    choices: defaultdict[int, wire.Json] = defaultdict(dict)
    messages: defaultdict[int, wire.Json] = defaultdict(lambda: {"role": "assistant", "content": ""})
    calls: defaultdict[int, list[wire.Json]] = defaultdict(list)
    for increment in increments:
        match increment:
            case Envelope():
                head.update(increment)
            case ReportedUsage():
                usage = {"usage": increment.to_chat()}
            case Delta():
                wire.accumulate(messages[increment.choice], {**increment.fields, "content": increment.text})
                wire.accumulate(choices[increment.choice], increment.choice_fields)
            case CallEnd(call):
                calls[call.choice].append(call.to_chat())
            case Finish(index):
                message = messages[index]
                if calls[index]:
                    message["tool_calls"] = calls[index]
                said_otherwise = not message["content"] and (
                    message.get("refusal") or message.get("function_call")
                )
                if said_otherwise or (calls[index] and output_mode == OPENAI_JSON):
                    message["content"] = None
                choices[index] |= {
                    name: value for name, value in increment.choice_fields.items() if value is not None
                }
                choices[index] |= {"index": index, "message": message, "finish_reason": increment.reason}
    return {**head.take("chat.completion"), "choices": [choices[index] for index in sorted(choices)], **usage}


def _event(value: wire.Json) -> bytes:
    return b"data: " + wire.to_bytes(value) + b"\n\n"
