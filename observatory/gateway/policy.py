"""Decides which calls and text of a reply reach the client, and when the reply ends. Streamed or whole."""

from collections import defaultdict
from dataclasses import dataclass, field, replace

from observatory.gateway import blocks, wire
from observatory.gateway.config import OBSIDIAN_XML, Flags
from observatory.gateway.increments import (
    CallAhead,
    CallDelta,
    CallEnd,
    CallStart,
    Delta,
    Finish,
    Increment,
    Passed,
    StreamedCall,
    finish_reason,
    whole_call,
)
from observatory.gateway.transcript import Transcript

# After its one call, `first` listens this long at most, to learn the usage and whether more calls followed.
FIRST_LISTENS_MS = 300


@dataclass(slots=True)
class _Choice:
    forwarded: list[StreamedCall] = field(default_factory=list)
    signatures: set[tuple[str, str]] = field(default_factory=set)
    open_call: StreamedCall | None = None
    held: list[Delta | Passed] = field(default_factory=list)  # a tail, unless another call follows
    blocks: int = 0
    stop_at: float | None = None
    finish: Finish | None = None  # the upstream's


class Policy:
    """Applies the flags to a reply, and notes its decisions in `transcript`. Times are in seconds."""

    def __init__(self, flags: Flags, request: wire.Json, transcript: Transcript) -> None:
        self._flags = flags
        self._transcript = transcript
        self._expected_choices = wire.as_count(request.get("n")) or 1
        self._limit = 1 if flags.first_only else flags.tool_block_max
        xml = flags.output_mode == OBSIDIAN_XML
        self._finder = blocks.BlockFinder(request) if xml else None
        self._drops_tail = flags.suppress_tail_after_tools or (xml and not request.get("stream"))
        self._choices: defaultdict[int, _Choice] = defaultdict(_Choice)

    @property
    def deadline(self) -> float | None:
        """When to end the reply without the upstream. None while any choice has more to say."""
        choices = self._choices.values()
        if not self._flags.stops_early or len(choices) < self._expected_choices:
            return None
        if any(choice.stop_at is None and (choice.forwarded or not choice.finish) for choice in choices):
            return None
        return max((choice.stop_at for choice in choices if choice.stop_at is not None), default=None)

    def take(self, batch: list[Increment], now: float) -> list[Increment]:
        if self._finder:
            batch = [found for increment in batch for found in self._finder.take(increment)]
        return [passed for increment in batch for passed in self._judge(increment, now)]

    def close(self, early: bool) -> list[Increment]:
        """Ends each choice, once. `early`: the deadline passed."""
        increments = self._unclosed_text() if not early else []
        for index, choice in sorted(self._choices.items()) or [(0, _Choice())]:
            if choice.open_call and choice.open_call not in choice.forwarded:
                self._drop(
                    choice.open_call, self._objection(choice, choice.open_call) or "the turn had ended"
                )
            if early and self._flags.first_only and choice.finish is None:
                self._transcript.truncated = True
            for increment in choice.held:
                increments.append(replace(increment, text="") if isinstance(increment, Delta) else increment)
            finish = choice.finish or Finish(index, "")
            increments.append(replace(finish, reason=finish_reason(finish.reason, bool(choice.forwarded))))
        return increments

    def _unclosed_text(self) -> list[Increment]:
        held = self._finder.close() if self._finder else []
        return [passed for increment in held for passed in self._judge(increment, 0)]

    def _judge(self, increment: Increment, now: float) -> list[Increment]:
        self._transcript.saw(increment)
        match increment:
            case Delta() | Passed():
                return self._pass_or_hold(self._choices[increment.choice], increment)
            case CallAhead():
                self._await_call(self._choices[increment.choice])
            case CallStart(call):
                return self._start(self._choices[call.choice], increment)
            case CallDelta(call):
                return [increment] if call in self._choices[call.choice].forwarded else []
            case CallEnd(call):
                return self._end(self._choices[call.choice], call, now)
            case Finish():
                choice = self._choices[increment.choice]
                earlier = choice.finish.choice_fields if choice.finish else {}
                choice.finish = replace(increment, choice_fields=earlier | increment.choice_fields)
            case _:
                return [increment]
        return []

    def _pass_or_hold(self, choice: _Choice, increment: Delta | Passed) -> list[Increment]:
        has_text = isinstance(increment, Delta) and increment.text
        if choice.held or (has_text and self._drops_tail and choice.forwarded):
            choice.held.append(increment)
            return []
        return [increment]

    def _await_call(self, choice: _Choice) -> None:
        if not self._is_full(choice):
            choice.stop_at = None

    def _start(self, choice: _Choice, start: CallStart) -> list[Increment]:
        self._await_call(choice)
        choice.open_call = start.call
        # Only a whole call can be told from a repeat.
        if self._is_full(choice) or (self._flags.tool_block_dedup and choice.forwarded):
            return []
        return [*self._admit(choice, start.call), start]

    def _end(self, choice: _Choice, call: StreamedCall, now: float) -> list[Increment]:
        choice.open_call = None
        increments: list[Increment] = [CallEnd(call)]
        if choice.stop_at is None:
            grace_ms = self._flags.stop_after_tools_grace_ms
            choice.stop_at = (
                now + (min(grace_ms, FIRST_LISTENS_MS) if self._flags.first_only else grace_ms) / 1000
            )
        if call not in choice.forwarded:
            if objection := self._objection(choice, call):
                self._drop(call, objection)
                return []
            increments = self._admit(choice, call) + whole_call(call)
        if self._flags.tool_block_dedup:
            choice.signatures.add(_signature(call))
        if self._finder and not call.cut:
            delimiter = self._flags.tool_block_delimiter if choice.blocks else ""
            choice.blocks += 1
            increments.append(Delta(call.choice, delimiter + (call.block or blocks.render(call))))
        return increments

    def _admit(self, choice: _Choice, call: StreamedCall) -> list[Increment]:
        choice.forwarded.append(call)
        between: list[Increment] = [*choice.held]
        choice.held = []
        return between

    def _is_full(self, choice: _Choice) -> bool:
        return 0 < self._limit <= len(choice.forwarded)

    def _objection(self, choice: _Choice, call: StreamedCall) -> str:
        if self._flags.tool_block_dedup and _signature(call) in choice.signatures:
            return "a repeat of an earlier call"
        if not self._is_full(choice):
            return ""
        self._transcript.truncated = True
        return (
            "only the first call is forwarded" if self._flags.first_only else f"over the cap of {self._limit}"
        )

    def _drop(self, call: StreamedCall, why: str) -> None:
        self._transcript.dropped[call] = why


def _signature(call: StreamedCall) -> tuple[str, str]:
    return call.name, wire.canonical(call.arguments)
