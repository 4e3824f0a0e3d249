"""One chat completion from an upstream, with none of the gateway's policy or recording."""

from collections.abc import AsyncGenerator
from dataclasses import dataclass

from feed.domain.events import Tokens
from observatory.gateway import increments, wire
from observatory.gateway.upstreams.base import Upstream


@dataclass(frozen=True, slots=True)
class Completion:
    text: str
    calls: list[increments.StreamedCall]
    finish_reason: str  # stop, tool_calls, length or content_filter
    model: str
    tokens: Tokens | None
    fields: wire.Json  # such as reasoning, which some upstreams want back

    def to_message(self) -> wire.Json:
        """Writes the assistant message to put in the next request."""
        message = {**self.fields, "role": "assistant", "content": self.text or None}
        if self.calls:
            message["tool_calls"] = [call.to_chat() for call in self.calls]
        return message


async def stream_completion(upstream: Upstream, request: wire.Json) -> AsyncGenerator[str | Completion]:
    """Yields text as it arrives, then the `Completion`. Closing the generator cancels the upstream."""
    text, reason, model = "", "", wire.as_string(request.get("model"))
    calls: list[increments.StreamedCall] = []
    fields: wire.Json = {}
    tokens = None
    async with upstream.open(increments.Api.CHAT, {**request, "stream": True}, {}) as reply:
        async for batch in reply.batches:
            for increment in batch:
                match increment:
                    case increments.Delta(choice=0):
                        wire.accumulate(fields, increment.fields)
                        text += increment.text
                        if increment.text:
                            yield increment.text
                    case increments.CallEnd(call) if call.choice == 0:
                        calls.append(call)
                    case increments.Finish(choice=0):
                        reason = increment.reason
                    case increments.Envelope():
                        model = wire.as_string(increment.fields.get("model")) or model
                    case increments.ReportedUsage():
                        tokens = increment.tokens
    fields = {name: value for name, value in fields.items() if value}
    yield Completion(text, calls, increments.finish_reason(reason, bool(calls)), model, tokens, fields)
