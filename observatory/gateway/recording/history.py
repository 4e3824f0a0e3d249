"""The conversation that a request carries, and the fingerprints by which it is recognised."""

from dataclasses import dataclass, field
from hashlib import blake2b
from typing import Any

from observatory.gateway import wire
from observatory.gateway.increments import Api, StreamedCall
from observatory.gateway.responses.reader import CALL_TYPES, RESULT_TYPES
from observatory.gateway.responses.to_chat import input_items

_SHORTEST_RANDOM_ID = 9
_SHORTEST_TELLING_TEXT = 80


@dataclass(slots=True)
class Message:
    role: str  # user, assistant or tool
    text: str
    calls: list[StreamedCall] = field(default_factory=list)
    call_id: str = ""  # that a tool message answers
    fields: wire.Json = field(default_factory=dict)

    def fingerprint(self, before: str) -> str:
        """Digests the conversation up to here, without the text beside calls, which clients often drop."""
        calls = [(call.id, call.name, wire.canonical(call.arguments)) for call in self.calls]
        return digest(before, self.role, calls or self.text.strip())

    def marks(self, session_is_named: bool) -> list[str]:
        """Lists fingerprints that still hold when a client trims or rewrites what came before."""
        marks = [digest(call.id, call.name) for call in self.calls if session_is_named or _is_random(call)]
        if len(self.text) >= _SHORTEST_TELLING_TEXT or (session_is_named and self.text):
            marks.append(digest(self.text.strip()))
        return marks


def digest(*values: Any) -> str:
    return blake2b(wire.to_bytes(values), digest_size=12).hexdigest()


def _is_random(call: StreamedCall) -> bool:
    """Rules out ids such as "0" and "functions.search:0", which come up in every conversation."""
    return len(call.id) >= _SHORTEST_RANDOM_ID and call.name not in call.id


def messages_of(api: Api, request: wire.Json) -> list[Message]:
    """Reads a request's messages, without the instructions, which some clients keep changing."""
    entries = wire.as_objects(request.get("messages")) if api is Api.CHAT else input_items(request)
    messages: list[Message] = []
    for entry in entries:
        if not (message := _message(entry)):
            continue
        if api is Api.RESPONSES and messages and messages[-1].role == message.role == "assistant":
            messages[-1].text += message.text
            messages[-1].calls += message.calls
        else:
            messages.append(message)
    return messages


def _message(entry: wire.Json) -> Message | None:
    kind, role = entry.get("type"), entry.get("role")
    if kind in CALL_TYPES:
        return Message("assistant", "", [_call(entry.get("call_id"), entry)])
    if kind in RESULT_TYPES:
        return _result(entry.get("call_id"), entry.get("output"), entry)
    if role == "tool":
        return _result(entry.get("tool_call_id"), entry.get("content"), entry)
    if role not in ("user", "assistant"):
        return None
    calls = [
        _call(call.get("id"), wire.as_object(call.get("function") or call.get("custom")))
        for call in wire.as_objects(entry.get("tool_calls"))
    ]
    return Message(role, wire.text_of(entry.get("content")), calls, fields=entry)


def _call(call_id: Any, described: wire.Json) -> StreamedCall:
    arguments = wire.as_arguments(described.get("arguments", described.get("input")))
    return StreamedCall(0, wire.as_arguments(call_id), wire.as_string(described.get("name")), arguments)


def _result(call_id: Any, content: Any, entry: wire.Json) -> Message:
    text = wire.to_text(content) if isinstance(content, dict) else wire.text_of(content)
    return Message("tool", text, call_id=wire.as_arguments(call_id), fields=entry)
