"""Writes increments as Responses events. The last one holds the whole response."""

import time
from itertools import count
from typing import Any

from observatory.gateway import wire
from observatory.gateway.errors import GatewayError
from observatory.gateway.increments import (
    CUT_REASONS,
    Api,
    CallDelta,
    CallEnd,
    CallStart,
    Delta,
    Envelope,
    Finish,
    Increment,
    Passed,
    ReportedUsage,
)
from observatory.gateway.responses.output import Output

_ECHOED = ("instructions", "max_output_tokens", "metadata", "reasoning", "temperature", "text", "top_p")


class ResponsesStream:
    def __init__(self, request: wire.Json) -> None:
        self.response: wire.Json = {
            "id": wire.new_id("resp_"),
            "object": "response",
            "created_at": int(time.time()),
            "model": request.get("model"),
            "error": None,
            "incomplete_details": None,
            "parallel_tool_calls": request.get("parallel_tool_calls", True),
            "tool_choice": request.get("tool_choice", "auto"),
            "tools": request.get("tools", []),
            "usage": None,
            **{name: request[name] for name in _ECHOED if name in request},
        }
        self._streamed = bool(request.get("stream"))
        self._numbers = count()
        self._written: list[bytes] = []
        self._begun = False
        self._output = Output(self._emit)

    def write(self, increments: list[Increment]) -> bytes:
        for increment in increments:
            if isinstance(increment, Envelope):
                self._describe(increment)
            self._begin()
            self._write(increment)
        return self._flush()

    def fail(self, error: GatewayError) -> bytes:
        self._begin()
        problem = {"code": str(error.error.get("code") or "server_error"), "message": str(error)}
        # The SDK raises on the first of these events; other clients wait for the second.
        self._emit("error", **problem, param=error.error.get("param"), error=error.error)
        self.response |= {"status": "failed", "error": problem, "output": self._output.items}
        self._emit("response.failed", response=self.response)
        return self._flush()

    def _write(self, increment: Increment) -> None:
        match increment:
            case ReportedUsage():
                self.response["usage"] = increment.to_responses()
            case Delta():
                self._write_delta(increment)
            case Passed():
                self._output.pass_on(increment.event)
            case CallStart(call):
                self._output.start_call(call)
            case CallDelta(call):
                self._output.extend_call(call, increment.arguments)
            case CallEnd(call):
                self._output.end_call(call)
            case Finish():
                self._finish(increment.reason)

    def _write_delta(self, delta: Delta) -> None:
        if reasoning := wire.as_string(
            delta.fields.get("reasoning_content") or delta.fields.get("reasoning")
        ):
            self._output.add_text("reasoning_text", reasoning, {})
        if refusal := wire.as_string(delta.fields.get("refusal")):
            self._output.add_text("refusal", refusal, {})
        if delta.text:
            logprobs = delta.choice_fields.get("logprobs")
            logprobs = wire.as_objects(wire.as_object(logprobs).get("content", logprobs))
            self._output.add_text("output_text", delta.text, {**delta.choice_fields, "logprobs": logprobs})

    def _describe(self, envelope: Envelope) -> None:
        fields = envelope.fields
        if envelope.api is Api.CHAT:
            fields = wire.without(fields, "id", "created")
        self.response |= wire.without(fields, "id") if self._begun else fields

    def _begin(self) -> None:
        if not self._begun:
            self._begun = True
            opening = {**self.response, "status": "in_progress", "output": []}
            self._emit("response.created", response=opening)
            self._emit("response.in_progress", response=opening)

    def _finish(self, reason: str) -> None:
        status = "incomplete" if reason in CUT_REASONS else "completed"
        if status == "incomplete" and not self.response["incomplete_details"]:
            self.response["incomplete_details"] = {
                "reason": "max_output_tokens" if reason == "length" else reason
            }
        self._output.close_text(status)
        self.response["output"] = self._output.items
        if self._streamed or self.response.get("status") != "queued":  # a background response
            self.response["status"] = status
        self._emit(f"response.{status}", response=self.response)

    def _emit(self, kind: str, /, **fields: Any) -> None:
        if self._streamed:
            event = {**fields, "type": kind, "sequence_number": next(self._numbers)}
            name = "".join(kind.split()).encode(errors="replace")
            self._written.append(b"event: %s\ndata: %s\n\n" % (name, wire.to_bytes(event)))

    def _flush(self) -> bytes:
        written, self._written = self._written, []
        return b"".join(written)


def whole_response(request: wire.Json, increments: list[Increment]) -> wire.Json:
    stream = ResponsesStream(request)
    stream.write(increments)
    return stream.response
