"""Turns an upstream's Responses events, or its whole response, into increments."""

from observatory.gateway import errors, wire
from observatory.gateway.assembler import Assembler, Fragment
from observatory.gateway.increments import Api, Delta, Envelope, Finish, Increment, Passed, ReportedUsage

CALL_TYPES = ("function_call", "custom_tool_call")
RESULT_TYPES = ("function_call_output", "custom_tool_call_output")
_OPENINGS = ("response.created", "response.queued", "response.in_progress")
_ENDINGS = ("response.completed", "response.incomplete", "response.failed")
_ARGUMENT_DELTAS = ("response.function_call_arguments.delta", "response.custom_tool_call_input.delta")
# The writer makes these afresh, from what the policy lets through.
_REWRITTEN = (
    "response.function_call_arguments.done",
    "response.custom_tool_call_input.done",
    "response.output_text.done",
    "response.refusal.done",
)
_PLACE = ("type", "sequence_number", "output_index", "content_index", "item_id", "delta")


class ResponsesReader:
    def __init__(self) -> None:
        self.done = False
        self._assembler = Assembler(0)
        self._saw_output = False
        self._text_streamed = False  # of the open message
        self._cut = False

    def read(self, event: wire.Json) -> list[Increment]:
        kind = wire.as_string(event.get("type"))
        if kind == "error" or event.get("error"):
            raise errors.reported(event.get("error") or wire.without(event, "type", "sequence_number"))
        if "output" in event and not kind:
            return self._read_ending(event)
        if kind in _ENDINGS:
            return self._read_ending(wire.as_object(event.get("response")))
        if kind in _OPENINGS:
            return [_envelope(wire.as_object(event.get("response")))]
        if kind in ("response.output_item.added", "response.output_item.done"):
            return self._read_item(event)
        return self._read_delta(kind, event)

    def close(self, ended: bool) -> list[Increment]:
        """Ends the open calls. `ended`: the reply was whole, or its stream said [DONE]."""
        if not self.done and (not ended or self._assembler.mid_call or not self._saw_output):
            raise errors.cut_short()
        return self._assembler.close(self._cut)

    def _read_delta(self, kind: str, event: wire.Json) -> list[Increment]:
        delta = wire.as_string(event.get("delta"))
        if kind in _ARGUMENT_DELTAS:
            index = event.get("output_index", event.get("item_id"))
            return self._assembler.add(Fragment(index, arguments=delta))
        if kind == "response.output_text.delta":
            self._saw_output = self._text_streamed = True
            return [Delta(0, delta, choice_fields=wire.without(event, *_PLACE))]
        if kind == "response.refusal.delta":
            self._saw_output = self._text_streamed = True
            return [Delta(0, fields={"refusal": delta})]
        if (
            not kind
            or kind in _REWRITTEN
            or wire.as_object(event.get("part")).get("type") in ("output_text", "refusal")
        ):
            return []
        return [Passed(event)]

    def _read_item(self, event: wire.Json) -> list[Increment]:
        self._saw_output = True
        item = wire.as_object(event.get("item"))
        finished = event["type"] == "response.output_item.done"
        if item.get("type") in CALL_TYPES:
            custom = item["type"] == "custom_tool_call"
            fragment = Fragment(
                index=event.get("output_index", item.get("id")),
                id=wire.as_string(item.get("call_id")),
                name=wire.as_string(item.get("name")),
                # An opening item's arguments may come again as deltas.
                arguments=wire.as_arguments(item.get("input" if custom else "arguments")) if finished else "",
                custom=custom,
                fields=wire.without(item, "type", "call_id", "name", "arguments", "input", "status"),
            )
            if not finished:
                return self._assembler.add(fragment)
            return self._assembler.settle(fragment, cut=item.get("status") == "incomplete")
        increments: list[Increment] = []
        if finished and item.get("type") == "message":
            if not self._text_streamed:
                increments.append(Passed({**event, "type": "response.output_item.added"}))
                increments.append(Delta(0, wire.text_of(item.get("content"))))
            self._text_streamed = False
        return [*increments, Passed(event)]

    def _read_ending(self, response: wire.Json) -> list[Increment]:
        if response.get("error") or response.get("status") == "failed":
            raise errors.reported(response.get("error") or "The upstream's response failed.")
        self.done = True
        increments: list[Increment] = [_envelope(response)]
        if not self._saw_output:
            for index, item in enumerate(wire.as_objects(response.get("output"))):
                increments += self._read_item(
                    {"type": "response.output_item.done", "output_index": index, "item": item}
                )
        reason = "stop"
        if response.get("status") == "incomplete":
            self._cut = True
            filtered = wire.as_object(response.get("incomplete_details")).get("reason") == "content_filter"
            reason = "content_filter" if filtered else "length"
        increments.append(Finish(0, reason))
        if usage := wire.as_object(response.get("usage")):
            increments.append(ReportedUsage(usage))
        return increments


def _envelope(response: wire.Json) -> Envelope:
    return Envelope(Api.RESPONSES, wire.without(response, "output", "output_text", "usage"))
