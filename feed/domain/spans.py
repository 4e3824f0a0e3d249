"""What an agent's time went on, as spans. `lanes.spend` has shared it out already; this places the shares."""

from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum
from itertools import compress, count
from typing import Any, NamedTuple

from feed.domain.clock import MILLISECOND
from feed.domain.items import ItemKind


class Activity(StrEnum):
    MODEL = "model"
    TOOLS = "tools"
    WAITING = "waiting"
    FAILED = "failed"  # a call ran, and failed


_WORK = (ItemKind.CALL.value, ItemKind.MESSAGE.value)
_SHARES = {Activity.MODEL: "model_ms", Activity.TOOLS: "tool_ms", Activity.WAITING: "waiting_ms"}


class TimedItem(NamedTuple):
    """The columns of an item that say when it happened and how it went."""

    at: int
    id: int
    agent_id: str
    kind: str
    tool_name: str
    has_failed: bool
    spawns: bool
    busy_until: int | None
    model_ms: int
    tool_ms: int
    waiting_ms: int
    ms: int  # all three


class TimedItems:
    """Holds items in order of time, column by column: a long session has thousands, and few are drawn."""

    def __init__(self, columns: Iterable[list[Any]]) -> None:
        self.columns = dict(zip(TimedItem._fields, columns, strict=True))

    def __len__(self) -> int:
        return len(self.columns["id"])

    def __getitem__(self, place: int) -> TimedItem:
        return TimedItem._make([values[place] for values in self.columns.values()])

    def __iter__(self) -> Iterator[TimedItem]:
        return map(TimedItem, *self.columns.values())

    def failures(self) -> list[TimedItem]:
        return [self[place] for place in compress(count(), self.columns["has_failed"])]


class TimeSpan(NamedTuple):
    start: int
    end: int
    activity: Activity
    item: TimedItem

    @property
    def ms(self) -> int:
        return (self.end - self.start) // MILLISECOND


def spans_of(lane: TimedItems, briefest_ms: float = 0) -> Iterator[TimeSpan]:
    """Places each item's shares. Neighbours that are briefer than `briefest_ms` are joined up to that."""
    first = last = brief_ms = 0  # of the brief neighbours so far: two places in the lane, and their time
    columns = lane.columns
    for place, ms, busy_until, kind in zip(count(), columns["ms"], columns["busy_until"], columns["kind"]):
        stands_alone = ms >= briefest_ms or busy_until is None or kind not in _WORK
        if brief_ms and (stands_alone or brief_ms >= briefest_ms):
            yield _joined(lane, first, last)
            brief_ms = 0
        if ms and stands_alone:
            yield from _shares(lane[place])
        elif ms:
            first, last = first if brief_ms else place, place
            brief_ms += ms
    if brief_ms:
        yield _joined(lane, first, last)


def _shares(item: TimedItem) -> Iterator[TimeSpan]:
    if item.model_ms:
        yield TimeSpan(item.at - item.model_ms * MILLISECOND, item.at, Activity.MODEL, item)
    if item.busy_until is None:
        return
    ran_at = item.busy_until - item.tool_ms * MILLISECOND
    if item.waiting_ms:
        yield TimeSpan(ran_at - item.waiting_ms * MILLISECOND, ran_at, Activity.WAITING, item)
    if item.tool_ms:
        yield TimeSpan(ran_at, item.busy_until, Activity.FAILED if item.has_failed else Activity.TOOLS, item)


def _joined(lane: TimedItems, first: int, last: int) -> TimeSpan:
    """Stretches the chief activity, and the item that spent most on it, over them all."""
    shares = [(activity, lane.columns[name][first : last + 1]) for activity, name in _SHARES.items()]
    chief, spent = max(shares, key=lambda share: sum(share[1]))
    end = lane.columns["busy_until"][last]
    start = end - sum(lane.columns["ms"][first : last + 1]) * MILLISECOND
    return TimeSpan(start, end, chief, lane[first + spent.index(max(spent))])


def with_subagent_waits(spans: Iterable[TimeSpan], of_subagents: Iterable[TimeSpan]) -> Iterator[TimeSpan]:
    """Counts as waiting the part of a spawning call in which a foreground subagent waited for a person."""
    waits = sorted(span for span in of_subagents if span.activity is Activity.WAITING)
    for span in spans:
        if span.item.spawns and span.activity in (Activity.TOOLS, Activity.FAILED):
            yield from _interrupted_by(waits, span)
        else:
            yield span


def _interrupted_by(waits: Sequence[TimeSpan], run: TimeSpan) -> Iterator[TimeSpan]:
    reached = run.start
    for wait in waits:
        start, end = max(wait.start, reached), min(wait.end, run.end)
        if start < end:
            if reached < start:
                yield run._replace(start=reached, end=start)
            yield wait._replace(start=start, end=end)
            reached = end
    if reached < run.end:
        yield run._replace(start=reached)
