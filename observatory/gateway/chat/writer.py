"""Writes parts as chat chunks, or as one whole completion."""

import time
from collections import defaultdict

from observatory.gateway import wire
from observatory.gateway.config import OPENAI_JSON
from observatory.gateway.errors import GatewayError
from observatory.gateway.parts import (
    Api,
    Call,
    CallDelta,
    CallEnd,
    CallStart,
    Delta,
    Envelope,
    Finish,
    Part,
    Usage,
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
        self._usage: Usage | None = None
        self._calls: dict[int, list[Call]] = {}  # of each choice that has begun

    def write(self, parts: list[Part]) -> bytes:
        chunks = [chunk for part in parts if (chunk := self._chunk(part))]
        if self._usage and parts and isinstance(parts[-1], Finish):
            # A client that did not ask for usage may not expect a chunk without choices.
            if self._wants_usage:
                chunks.append({**self._head.take("chat.completion.chunk"), "choices": []})
            chunks[-1]["usage"] = self._usage.to_chat()
        return b"".join(map(_event, chunks))

    def fail(self, error: GatewayError) -> bytes:
        return _event({"error": error.error})

    def _chunk(self, part: Part) -> wire.Json | None:
        match part:
            case Envelope():
                self._head.update(part)
            case Usage():
                self._usage = part
            case Delta() if part.text or part.fields or part.choice_fields:
                delta = {**part.fields, "content": part.text} if part.text else part.fields
                return self._choice(part.choice, delta, part.choice_fields)
            case CallStart() | CallDelta():
                return self._call_chunk(part)
            case Finish():
                return self._choice(part.choice, {}, {**part.choice_fields, "finish_reason": part.reason})
        return None

    def _call_chunk(self, part: CallStart | CallDelta) -> wire.Json:
        call = part.call
        kind, key = chat_keys(call.custom)
        entry = dict(part.fields)
        inner = wire.as_object(entry.get(kind))
        chunk = self._choice(call.choice, {"tool_calls": [entry]}, {})
        if isinstance(part, CallStart):
            self._calls[call.choice].append(call)
            entry |= {"id": call.id, "type": kind, kind: {**inner, "name": call.name, key: ""}}
        else:
            entry[kind] = {**inner, key: part.arguments}
        entry["index"] = self._calls[call.choice].index(call)
        return chunk

    def _choice(self, index: int, delta: wire.Json, fields: wire.Json) -> wire.Json:
        if index not in self._calls:
            self._calls[index] = []
            delta = {"role": "assistant", **delta}
        choice = {"index": index, "delta": delta, "finish_reason": None, **fields}
        return {**self._head.take("chat.completion.chunk"), "choices": [choice]}


def whole_completion(request: wire.Json, parts: list[Part], output_mode: str) -> wire.Json:
    head = _Head(request)
    usage = {}
    choices: defaultdict[int, wire.Json] = defaultdict(dict)
    messages: defaultdict[int, wire.Json] = defaultdict(lambda: {"role": "assistant", "content": ""})
    calls: defaultdict[int, list[wire.Json]] = defaultdict(list)
    for part in parts:
        match part:
            case Envelope():
                head.update(part)
            case Usage():
                usage = {"usage": part.to_chat()}
            case Delta():
                wire.accumulate(messages[part.choice], {**part.fields, "content": part.text})
                wire.accumulate(choices[part.choice], part.choice_fields)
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
                    name: value for name, value in part.choice_fields.items() if value is not None
                }
                choices[index] |= {"index": index, "message": message, "finish_reason": part.reason}
    return {**head.take("chat.completion"), "choices": [choices[index] for index in sorted(choices)], **usage}


def _event(value: wire.Json) -> bytes:
    return b"data: " + wire.to_bytes(value) + b"\n\n"
