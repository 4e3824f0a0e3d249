"""Turns an upstream's chat chunks, or its whole completion, into increments."""

from typing import Any

from observatory.gateway import errors, wire
from observatory.gateway.assembler import Assembler, Fragment
from observatory.gateway.increments import (
    CUT_REASONS,
    Api,
    Delta,
    Envelope,
    Finish,
    Increment,
    ReportedUsage,
    chat_keys,
)

_REASONS = {"max_tokens": "length", "model_length": "length", "safety": "content_filter"}


class ChatReader:
    done = False  # only [DONE] or the connection's end tells, since usage follows the last choice

    def __init__(self) -> None:
        self._assemblers: dict[int, Assembler] = {}
        self._reasons: dict[int, str] = {}

    def read(self, chunk: wire.Json) -> list[Increment]:
        if chunk.get("error"):
            raise errors.reported(chunk["error"])
        increments: list[Increment] = [Envelope(Api.CHAT, wire.without(chunk, "object", "choices", "usage"))]
        for position, choice in enumerate(wire.as_objects(chunk.get("choices"))):
            index = choice.get("index")
            increments += self._read_choice(index if isinstance(index, int) else position, choice)
            if usage := wire.as_object(choice.get("usage")):  # where some upstreams put it
                increments.append(ReportedUsage(usage))
        if usage := wire.as_object(chunk.get("usage")):
            increments.append(ReportedUsage(usage))
        return increments

    def close(self, ended: bool) -> list[Increment]:
        """Ends the open calls. `ended`: the reply was whole, or its stream said [DONE]."""
        if not self._assemblers:
            raise errors.upstream_failure("The upstream's reply has no choices.")
        increments: list[Increment] = []
        for index, assembler in self._assemblers.items():
            reason = self._reasons.get(index)
            if reason is None and assembler.mid_call:
                raise errors.upstream_failure("The upstream's reply ended in the middle of a tool call.")
            if reason is None and not ended:
                raise errors.cut_short()
            increments += assembler.close(cut=reason in CUT_REASONS)
        return increments

    def _read_choice(self, index: int, choice: wire.Json) -> list[Increment]:
        reason = wire.as_string(choice.get("finish_reason")).lower()
        if choice.get("error") or reason == "error":
            raise errors.reported(choice.get("error") or "The upstream ended its reply with an error.")
        whole = "delta" not in choice and index not in self._assemblers
        assembler = self._assemblers.setdefault(index, Assembler(index))
        delta = wire.as_object(choice.get("message" if whole else "delta"))
        choice_fields = wire.without(choice, "index", "delta", "message", "finish_reason")
        fields = wire.without(delta, "role", "content", "tool_calls")
        text = wire.text_of(delta.get("content"))
        if others := [part for part in wire.as_objects(delta.get("content")) if "text" not in part]:
            fields["content_parts"] = others

        increments: list[Increment] = []
        if whole or text or _says_anything(fields) or (not reason and _says_anything(choice_fields)):
            increments += assembler.in_order(Delta(index, text, fields, choice_fields))
            choice_fields = {}
        for position, entry in enumerate(wire.as_objects(delta.get("tool_calls"))):
            increments += assembler.add(_fragment(entry, position if whole else entry.get("index")))
        if reason and self._reasons.get(index) not in CUT_REASONS:
            self._reasons[index] = _REASONS.get(reason, reason)
            increments.append(Finish(index, self._reasons[index], choice_fields))
        return increments


def _says_anything(fields: wire.Json) -> bool:
    return any(value is not None for value in fields.values())


def _fragment(entry: wire.Json, index: Any) -> Fragment:
    custom = isinstance(entry.get("custom"), dict)
    kind, key = chat_keys(custom)
    inner = wire.as_object(entry.get(kind))
    fields = wire.without(entry, "index", "id", "type", "function", "custom")
    if inner_fields := wire.without(inner, "name", key):
        fields[kind] = inner_fields
    # An empty object in a call's head may only stand in for the arguments that follow.
    stands_in = inner.get(key) == {} and entry.get("id")
    return Fragment(
        index=index if isinstance(index, int) else None,
        id=wire.as_arguments(entry.get("id")),
        name=wire.as_string(inner.get("name")),
        arguments="" if stands_in else wire.as_arguments(inner.get(key)),
        custom=custom,
        fields=fields,
        bare=not entry.get("type"),
    )
