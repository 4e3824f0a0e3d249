"""How long a chain took by the clock, where its calls ran side by side."""

from collections.abc import Iterable
from typing import Protocol

from feed.domain.clock import MILLISECOND

# Clients measure a call a little differently from how they report it, which is no parallel work.
_SMALLEST_SAVING = 0.05


class TimedCall(Protocol):
    @property
    def at(self) -> int: ...
    @property
    def ended_at(self) -> int | None: ...
    @property
    def duration_ms(self) -> int | None: ...


def elapsed_ms(calls: Iterable[TimedCall]) -> int | None:
    """Measures the time in which at least one call ran. None if that is the sum of their durations.

    A call's duration leaves out queueing and waiting for a person, so it counts back from its end.
    """
    runs = [
        (call.ended_at, call.at, call.duration_ms * MILLISECOND)
        for call in calls
        if call.ended_at is not None and call.duration_ms
    ]
    total = elapsed = 0
    # Among the calls that ended later: the first that was asked for, and the first that began to run.
    first_asked = first_ran = float("inf")
    for ended_at, asked_at, length in sorted(runs, reverse=True):
        if ended_at <= first_asked:
            first_ran = ended_at
        total += length
        elapsed += int(max(0, min(ended_at, first_ran) - (ended_at - length)))
        first_asked, first_ran = min(first_asked, asked_at), min(first_ran, ended_at - length)
    return round(elapsed / MILLISECOND) if elapsed < total * (1 - _SMALLEST_SAVING) else None
