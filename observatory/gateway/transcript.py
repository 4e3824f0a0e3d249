"""What happened in one reply, kept for the feed and for telemetry."""

from collections import defaultdict
from dataclasses import dataclass, field

from feed.domain import clock
from feed.domain.events import Tokens
from observatory.gateway import wire
from observatory.gateway.errors import GatewayError
from observatory.gateway.increments import (
    Api,
    CallEnd,
    CallStart,
    Delta,
    Envelope,
    Finish,
    Increment,
    Passed,
    ReportedUsage,
    StreamedCall,
)


@dataclass(slots=True)
class Segment:
    """A call, or a run of text."""

    at: int
    choice: int
    call: StreamedCall | None = None
    pieces: list[str] = field(default_factory=list)


@dataclass(slots=True)
class Transcript:
    model: str
    id: str = field(default_factory=lambda: wire.new_id("gateway-"))  # ours, since upstreams repeat theirs
    started_at: int = field(default_factory=clock.now)
    response_id: str = ""  # for a later request's `previous_response_id`
    tokens: Tokens | None = None
    segments: list[Segment] = field(default_factory=list)  # all that the model said, forwarded or not
    dropped: dict[StreamedCall, str] = field(default_factory=dict)  # and why
    truncated: bool = False
    calls_built_in: bool = False  # a built-in tool that the client runs, such as `tool_search`
    forwarded: list[StreamedCall] = field(default_factory=list)
    content: defaultdict[int, list[str]] = field(default_factory=lambda: defaultdict(list))  # as sent
    reasons: dict[int, str] = field(default_factory=dict)
    error: GatewayError | None = None
    abandoned: bool = False  # the client left

    def saw(self, increment: Increment) -> None:
        match increment:
            case Delta() if text := increment.text or wire.as_string(increment.fields.get("refusal")):
                last = next(
                    (segment for segment in reversed(self.segments) if segment.choice == increment.choice),
                    None,
                )
                if last is None or last.call:
                    self.segments.append(last := Segment(clock.now(), increment.choice))
                last.pieces.append(text)
            case CallStart(call):
                self.segments.append(Segment(clock.now(), call.choice, call))
            case Passed(event) if wire.as_object(event.get("item")).get("call_id"):
                self.calls_built_in = True
            case Envelope():
                self.model = wire.as_string(increment.fields.get("model")) or self.model
                if increment.api is Api.RESPONSES:
                    self.response_id = self.response_id or wire.as_string(increment.fields.get("id"))
            case ReportedUsage():
                self.tokens = increment.tokens

    def sent(self, increments: list[Increment]) -> None:
        for increment in increments:
            match increment:
                case Delta():
                    self.content[increment.choice].append(increment.text)
                case CallEnd(call):
                    self.forwarded.append(call)
                case Finish():
                    self.reasons[increment.choice] = increment.reason
