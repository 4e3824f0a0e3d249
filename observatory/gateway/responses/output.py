"""A response's output items. They are numbered afresh, since the policy adds and removes some."""

from collections.abc import Callable
from typing import Any

from observatory.gateway import wire
from observatory.gateway.increments import StreamedCall

_TEXT_KEYS = {"output_text": "text", "refusal": "refusal", "reasoning_text": "text"}


class Output:
    def __init__(self, emit: Callable[..., None]) -> None:
        self.items: list[wire.Json] = []
        self._emit = emit
        self._calls: dict[StreamedCall, int] = {}
        self._passed: dict[Any, int] = {}  # by the upstream's own index
        self._writing: int | None = None  # the item that text goes into
        self._announced: wire.Json = {}  # the upstream's message, which waits for its first text

    def add_text(self, kind: str, text: str, fields: wire.Json) -> None:
        item_type = "reasoning" if kind == "reasoning_text" else "message"
        if self._writing is None or self.items[self._writing]["type"] != item_type:
            self.close_text()
            self._writing = self._add(self._text_item(item_type))
        content = self.items[self._writing]["content"]
        if not content or content[-1]["type"] != kind:
            self._close_part(self._writing)
            content.append({"type": kind, _TEXT_KEYS[kind]: ""})
            if kind == "output_text":
                content[-1] |= {"annotations": [], "logprobs": []}
            self._emit("response.content_part.added", **self._text_place(self._writing), part=content[-1])
        content[-1][_TEXT_KEYS[kind]] += text
        place = self._text_place(self._writing)
        self._emit(f"response.{kind}.delta", **{**fields, **place, "delta": text})

    def close_text(self, status: str = "completed", original: wire.Json | None = None) -> None:
        if self._writing is None:
            return
        index, self._writing = self._writing, None
        item = self.items[index]
        self._close_part(index)
        item["status"] = status
        if original:
            # Its annotations point into its text, so they hold only while that is unchanged.
            unchanged = wire.text_of(original.get("content")) == wire.text_of(item["content"])
            item |= wire.without(original, "id") if unchanged else wire.without(original, "id", "content")
        self._emit("response.output_item.done", output_index=index, item=item)

    def start_call(self, call: StreamedCall) -> None:
        self.close_text()
        kind, key = ("custom_tool_call", "input") if call.custom else ("function_call", "arguments")
        item = {"id": wire.new_id("fc_"), **_own_fields(call), "type": kind, "status": "in_progress"}
        self._calls[call] = self._add({**item, "call_id": call.id, "name": call.name, key: ""})

    def extend_call(self, call: StreamedCall, arguments: str) -> None:
        index = self._calls[call]
        self.items[index] |= wire.without(_own_fields(call), "id")
        if arguments:
            self._emit(f"{_arguments_event(call)}.delta", **self._place(index), delta=arguments)

    def end_call(self, call: StreamedCall) -> None:
        index = self._calls[call]
        whole = {"input": call.arguments} if call.custom else {"name": call.name, "arguments": call.arguments}
        self.items[index] |= {**whole, "status": "incomplete" if call.cut else "completed"}
        self._emit(f"{_arguments_event(call)}.done", **self._place(index), **whole)
        self._emit("response.output_item.done", output_index=index, item=self.items[index])

    def pass_on(self, event: wire.Json) -> None:
        kind, item = event["type"], wire.as_object(event.get("item"))
        theirs = event.get("output_index")
        if item.get("type") == "message":
            self._pass_message(kind, item)
        elif kind.startswith("response.output_item."):
            if kind.endswith(".added") or theirs not in self._passed:
                self.close_text()
                self._passed[theirs] = self._add(item)
            if kind.endswith(".done"):
                index = self._passed.pop(theirs)
                self.items[index] = item
                self._emit(kind, **{**event, "output_index": index})
        elif theirs in self._passed:
            self._emit(kind, **{**event, "output_index": self._passed[theirs]})
        elif theirs is None:
            self._emit(kind, **event)
        elif self._writing is not None:
            self._emit(kind, **{**event, **self._text_place(self._writing)})

    def _pass_message(self, kind: str, item: wire.Json) -> None:
        if kind.endswith(".added"):
            self.close_text()
            self._announced = item
            return
        if self._announced and not wire.text_of(item.get("content")):  # a whole refusal, or empty
            self._writing = self._add(self._text_item("message"))
        self.close_text(original=item)
        self._announced = {}

    def _text_item(self, item_type: str) -> wire.Json:
        item: wire.Json = {"id": wire.new_id("rs_"), "summary": []}
        if item_type == "message":
            item = {"id": wire.new_id("msg_"), "role": "assistant", **self._announced}
            self._announced = {}
        return {**item, "type": item_type, "status": "in_progress", "content": []}

    def _close_part(self, index: int) -> None:
        for part in self.items[index]["content"][-1:]:
            said = wire.without(part, "type", "annotations")
            self._emit(f"response.{part['type']}.done", **self._text_place(index), **said)
            self._emit("response.content_part.done", **self._text_place(index), part=part)

    def _add(self, item: wire.Json) -> int:
        self.items.append(item)
        self._emit("response.output_item.added", output_index=len(self.items) - 1, item=item)
        return len(self.items) - 1

    def _place(self, index: int) -> wire.Json:
        return {"item_id": self.items[index]["id"], "output_index": index}

    def _text_place(self, index: int) -> wire.Json:
        return {**self._place(index), "content_index": len(self.items[index]["content"]) - 1}


def _arguments_event(call: StreamedCall) -> str:
    return "response.custom_tool_call_input" if call.custom else "response.function_call_arguments"


def _own_fields(call: StreamedCall) -> wire.Json:
    return wire.without(call.fields, "function", "custom")
