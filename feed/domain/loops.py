"""Finds an agent going round in circles: the same result again, with nothing changed between."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from feed.domain.commands.writes import ChangeLevel
from feed.domain.events import Status
from feed.domain.findings import quoted
from feed.domain.test_runs import TestResult
from feed.domain.tools import ToolKind

LOOP_WINDOW = 40  # items of one agent, back to its last prompt at most
FAILURES_IN_A_LOOP = 3
CYCLE_REPEATS = 3
LONGEST_CYCLE = 4
FEWEST_CALLS_IN_CYCLES = 6  # so that reading one file three times is no loop
CYCLE_SPAN = LONGEST_CYCLE * (CYCLE_REPEATS - 1)  # how far back a cycle's last call has all its repeats
LEFT_AFTER = 6  # other calls since its last, and the agent has moved on

# It starts with a digit, which the engine can skip to.
_INCIDENTAL = re.compile(
    r"""[0-9](?<![0-9.][0-9])(?:
    # A seed, a process or a numbered temporary folder.
    (?:(?<=[Ss]eed\ .)|(?<=(?i:pid)[ =].)|(?<=node:.)|(?<='\ \(.)|(?<=pytest-.)|(?<=go-build.))\d*+
    # A duration, a time of day or an address.
    | [\d.]*+(?:m[\d.]++s|\ ?(?:[mµn]?s|m|secs?|seconds?|min)\b|:\d\d:[\d.,]++|_\d\d_[\d_]++Z|x[0-9a-f]{6,}+)
    )""",
    re.VERBOSE,
)


class RecentCall(NamedTuple):
    """What loop detection reads of a call. `Item` explains the fields."""

    client_id: str
    at: int
    tool_name: str
    tool_kind: str
    argument: str
    signature: int | None
    status: str
    output: int | None
    result: int | None
    polls: bool
    change: int
    test_result: str

    @property
    def failed(self) -> bool:
        return self.status == Status.FAILURE or self.test_result == TestResult.FAILED


@dataclass(frozen=True, slots=True)
class Loop:
    message: str
    calls: Sequence[RecentCall]
    at: int  # when it first held
    live: bool


def without_timings(output: str) -> str:
    """Leaves out what differs between two runs with the same result."""
    return _INCIDENTAL.sub("", output)


def find_loop(calls: Sequence[RecentCall]) -> Loop | None:
    """Finds the latest loop among one agent's calls, which come oldest first."""
    stretches: list[list[RecentCall]] = [[]]
    seen: set[int | None] = set()
    for call in calls:
        if call.status == Status.IN_PROGRESS:
            continue
        if _is_progress(call, is_new=call.result not in seen):
            stretches.append([])
        if call.change < ChangeLevel.FILES:
            stretches[-1].append(call)
        seen.add(call.result)
    for stretch in reversed(stretches):
        current = stretch is stretches[-1]
        if loop := _repeated_failure(stretch, current) or _cycle(stretch, current):
            return loop
    return None


def _is_progress(call: RecentCall, is_new: bool) -> bool:
    if call.change >= ChangeLevel.FILES:
        return True
    if call.failed or call.status == Status.DENIED:
        return False
    # A program that nothing is known of may have mended things, but not by doing the same again.
    return call.tool_kind in (ToolKind.AGENT, ToolKind.QUESTION) or (
        call.change == ChangeLevel.POSSIBLY and is_new
    )


def _label(call: RecentCall) -> str:
    shell = call.tool_kind == ToolKind.SHELL and call.argument
    return quoted(call.argument if shell else f"{call.tool_name} {call.argument}".strip())


def _repeated_failure(calls: Sequence[RecentCall], current: bool) -> Loop | None:
    streaks: defaultdict[int, list[RecentCall]] = defaultdict(list)  # by result
    loop: list[RecentCall] = []
    last_place = 0
    for place, call in enumerate(calls):
        for result in [result for result, streak in streaks.items() if _breaks(call, streak[-1])]:
            del streaks[result]
        if call.failed and call.result is not None and not call.polls:
            streaks[call.result].append(call)
            if len(streaks[call.result]) >= FAILURES_IN_A_LOOP:
                loop, last_place = streaks[call.result], place
    if not loop:
        return None
    still_failing = any(streak is loop for streak in streaks.values())
    return Loop(
        message=f"{_label(loop[0])} failed {len(loop)} times, no edit between",
        calls=loop,
        at=loop[FAILURES_IN_A_LOOP - 1].at,
        live=current and still_failing and len(calls) - last_place <= LEFT_AFTER,
    )


def _breaks(call: RecentCall, failure: RecentCall) -> bool:
    """Tells whether a call ends a streak of failures, by another result or by waiting for a job."""
    if call.polls:
        return not failure.test_result
    return (
        call.signature == failure.signature and call.result != failure.result and call.status != Status.DENIED
    )


def _cycle(calls: Sequence[RecentCall], current: bool) -> Loop | None:
    # A poll, or a call whose input or output is unknown, equals no other.
    results = [
        (place,) if call.polls or call.result is None or call.output is None else call.result
        for place, call in enumerate(calls)
    ]
    for length in range(1, LONGEST_CYCLE + 1):
        needed = max(length * CYCLE_REPEATS, FEWEST_CALLS_IN_CYCLES)
        start, found = 0, None
        for place in range(length, len(calls)):
            if results[place] != results[place - length]:
                start = place - length + 1
            elif place + 1 - start >= needed:
                found = slice(start, place + 1)
        if found:
            looping = calls[found]
            names = ", ".join(map(_label, looping[:length]))
            return Loop(
                message=f"{names} ran {len(looping) // length} times with the same results",
                calls=looping,
                at=looping[needed - 1].at,
                live=current and found.stop == len(calls),
            )
    return None
