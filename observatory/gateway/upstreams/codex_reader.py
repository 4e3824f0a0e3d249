"""Turns the notifications of a Codex turn into increments."""

from observatory.gateway import errors, wire
from observatory.gateway.assembler import Assembler, Fragment
from observatory.gateway.increments import Api, Delta, Envelope, Finish, Increment, Passed, ReportedUsage
from observatory.gateway.upstreams.codex_request import CodexRequest

_MOST_RESPONSES = 5  # in a turn, while the model calls tools that are off
_STATUSES = {
    "badRequest": 400,
    "contextWindowExceeded": 400,
    "unauthorized": 401,
    "modelNotFound": 404,
    "rateLimitExceeded": 429,
    "usageLimitExceeded": 429,
    "serverOverloaded": 503,
}
_COUNTS = (
    "inputTokens",
    "cachedInputTokens",
    "cacheWriteInputTokens",
    "outputTokens",
    "reasoningOutputTokens",
)


class CodexReader:
    def __init__(self, api: Api, request: CodexRequest, model: str) -> None:
        self.done = False
        self._api = api
        self._model = model
        self._one_call = request.one_call
        self._tools = request.tool_names
        self._assembler = Assembler(0)
        self._calls = 0
        self._responses = 0
        self._streamed: set[str] = set()  # ids of messages
        self._counts = dict.fromkeys(_COUNTS, 0)

    def opening(self) -> list[Increment]:
        return [Envelope(Api.CHAT, {"model": self._model})]

    def read(self, method: str, params: wire.Json) -> list[Increment]:
        match method:
            case "item/agentMessage/delta":
                self._streamed.add(params["itemId"])
                return [Delta(0, params["delta"])]
            case "item/reasoning/summaryTextDelta" | "item/reasoning/textDelta" if self._api is Api.CHAT:
                return [Delta(0, fields={"reasoning_content": params["delta"]})]
            case "item/completed" if params["item"]["type"] == "agentMessage":
                return [] if params["item"]["id"] in self._streamed else [Delta(0, params["item"]["text"])]
            case "rawResponseItem/completed":
                return self._read_item(params["item"])
            case "rawResponse/completed":
                return self._end_response(wire.as_object(params.get("usage")))
            case "turn/completed":
                return self._end_turn(params["turn"])
        return []

    def _read_item(self, item: wire.Json) -> list[Increment]:
        if item["type"] == "reasoning" and self._api is Api.RESPONSES:
            item = wire.without(item, "internal_chat_message_metadata_passthrough")
            return [Passed({"type": "response.output_item.done", "item": item})]
        # A call to anything else is Codex's to refuse, after which it asks the model again.
        if (
            item["type"] != "function_call"
            or item["name"] not in self._tools
            or (self._one_call and self._calls)
        ):
            return []
        self._calls += 1
        name, arguments = self._tools[item["name"]], wire.as_arguments(item["arguments"])
        return self._assembler.settle(Fragment(self._calls, item["call_id"], name, arguments), cut=False)

    def _end_response(self, usage: wire.Json) -> list[Increment]:
        self._responses += 1
        if not self._calls and self._responses > _MOST_RESPONSES:
            raise errors.upstream_failure("The model kept calling tools that the request does not offer.")
        self.done = bool(self._calls)
        ending: list[Increment] = [Finish(0, "stop")] if self.done else []
        if not usage:
            return ending
        for name in _COUNTS:
            self._counts[name] += wire.as_count(usage.get(name))
        sent, cached, cache_written, output, reasoning = self._counts.values()
        total = {
            "prompt_tokens": sent,
            "completion_tokens": output,
            "total_tokens": sent + output,
            "prompt_tokens_details": {"cached_tokens": cached, "cache_write_tokens": cache_written},
            "completion_tokens_details": {"reasoning_tokens": reasoning},
        }
        return [ReportedUsage(total), *ending]

    def _end_turn(self, turn: wire.Json) -> list[Increment]:
        self.done = True
        if turn["status"] == "completed":
            return [Finish(0, "stop")]
        error = wire.as_object(turn.get("error"))
        info = error.get("codexErrorInfo")
        status = _STATUSES.get(wire.as_string(info), 502)
        for details in wire.as_object(info).values():
            if (code := wire.as_count(wire.as_object(details).get("httpStatusCode"))) >= 400:
                status = code
        message = error.get("message") or f"The Codex turn was {turn['status']}."
        raise errors.upstream_failure(message, wire.as_string(info) or "upstream_error", status)
