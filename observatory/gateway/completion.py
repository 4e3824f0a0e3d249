"""One chat completion from an upstream, with none of the gateway's policy or recording."""

from collections.abc import AsyncGenerator
from dataclasses import dataclass

from feed.domain.events import Tokens
from observatory.gateway import parts, wire
from observatory.gateway.upstreams.base import Upstream


@dataclass(frozen=True, slots=True)
class Completion:
    text: str
    calls: list[parts.Call]
    finish_reason: str  # stop, tool_calls, length or content_filter
    model: str
    tokens: Tokens | None
    fields: wire.Json  # such as reasoning, which some upstreams want back

    def to_message(self) -> wire.Json:
        """The assistant message to put in the next request."""
        message = {**self.fields, "role": "assistant", "content": self.text or None}
        if self.calls:
            message["tool_calls"] = [call.to_chat() for call in self.calls]
        return message


async def stream_completion(upstream: Upstream, request: wire.Json) -> AsyncGenerator[str | Completion]:
    """Yields text as it arrives, then the `Completion`. Closing the generator cancels the upstream."""
    text, reason, model = "", "", wire.as_string(request.get("model"))
    calls: list[parts.Call] = []
    fields: wire.Json = {}
    tokens = None
    async with upstream.open(parts.Api.CHAT, {**request, "stream": True}, {}) as reply:
        async for batch in reply.batches:
            for part in batch:
                match part:
                    case parts.Delta(choice=0):
                        wire.accumulate(fields, part.fields)
                        text += part.text
                        if part.text:
                            yield part.text
                    case parts.CallEnd(call) if call.choice == 0:
                        calls.append(call)
                    case parts.Finish(choice=0):
                        reason = part.reason
                    case parts.Envelope():
                        model = wire.as_string(part.fields.get("model")) or model
                    case parts.Usage():
                        tokens = part.tokens
    fields = {name: value for name, value in fields.items() if value}
    yield Completion(text, calls, parts.finish_reason(reason, bool(calls)), model, tokens, fields)
