"""Prepares the review's timeline: a track for each agent, all on one axis."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypedDict

from django.utils.safestring import SafeString

from feed.domain.items import SHOWN_BETWEEN_CHAINS, ItemKind
from feed.domain.spans import Activity, TimedItem, TimedItems, TimeSpan
from feed.domain.text import one_line
from feed.domain.time_axis import TimeAxis
from feed.rendering.partials import escaped
from feed.store.read import time_spent
from feed.store.read.time_spent import ByAgent, Track
from feed.templatetags.formats import duration

_LABELS = {
    Activity.MODEL: "model",
    Activity.TOOLS: "tools",
    Activity.WAITING: "waiting for you",
    Activity.FAILED: "failed",
}
_TICK = 0.35  # percent; a failure is drawn this wide, however quick it was
_LONGEST_ARGUMENT = 100
_SHOWN = SHOWN_BETWEEN_CHAINS | {ItemKind.CALL}


class Bar(TypedDict):
    """Holds safe text, which a template writes several times faster."""

    activity: str
    left: str  # percentages
    width: str
    href: str
    title: str
    label: str  # the duration of one that is drawn shorter than it was


class Drawn(NamedTuple):
    name: str
    is_subagent: bool
    bars: list[Bar]


class Timeline(NamedTuple):
    axis: TimeAxis
    tracks: list[Drawn]
    totals: list[tuple[Activity, str, int]]  # the main agent's, with labels and milliseconds
    failures: list[str]  # each "time:item id", for the keys


def of(spent: ByAgent) -> Timeline:
    tracks = spent.tracks
    axis = TimeAxis([span for track in tracks for span in track.spans], spent.scale.longest)
    failures = sorted(item for lane in spent.lanes.values() for item in lane.failures())
    shown = [track.spans + _ticks(track, failures, axis) for track in tracks]
    arguments = time_spent.arguments({span.item.id for spans in shown for span in spans})
    drawn = [
        Drawn(_name(track), bool(track.agent), [_bar(span, axis, arguments, spent) for span in spans])
        for track, spans in zip(tracks, shown, strict=True)
        if spans
    ]
    totals = [(activity, _LABELS[activity], ms) for activity, ms in spent.total_ms.items() if ms > 0]
    return Timeline(axis, drawn, totals, [f"{item.at}:{item.id}" for item in failures])


def _name(track: Track) -> str:
    return (track.agent.title or track.agent.type or "Subagent") if track.agent else "Main agent"


def _ticks(track: Track, failures: Sequence[TimedItem], axis: TimeAxis) -> list[TimeSpan]:
    """Marks the end of each of the agent's failures. The first stands for any that would overlap it."""
    agent_id = track.agent.key if track.agent else ""
    ticks: dict[float, TimeSpan] = {}
    for item in failures:
        if item.agent_id == agent_id:
            at = item.busy_until if item.busy_until and item.tool_ms else item.at
            ticks.setdefault(axis.percent(at) // (2 * _TICK), TimeSpan(at, at, Activity.FAILED, item))
    return list(ticks.values())


def _bar(span: TimeSpan, axis: TimeAxis, arguments: Mapping[int, str], spent: ByAgent) -> Bar:
    left, right = axis.percent(span.start), axis.percent(span.end)
    if span.start == span.end:
        left = max(right - _TICK, 0)
    title = f"{_LABELS[span.activity]} {duration(span.ms or None)}".rstrip()
    if tool := span.item.tool_name:
        joint = ", then" if span.activity is Activity.MODEL else ":"
        title += f"{joint} {tool} {one_line(arguments.get(span.item.id, ''), _LONGEST_ARGUMENT)}"
    return {
        "activity": SafeString(span.activity.value),
        "left": SafeString(f"{left:.2f}"),
        "width": SafeString(f"{max(right - left, _TICK / 2):.2f}"),
        "href": SafeString(f"?item={_in_the_feed(span.item, spent.lanes[span.item.agent_id])}"),
        "title": escaped(title),
        "label": duration(span.ms) if span.end - span.start > axis.longest else "",
    }


def _in_the_feed(item: TimedItem, lane: TimedItems) -> int:
    """Returns the item's id, or for a marker such as a turn's end, the last id that the feed shows."""
    if item.kind in _SHOWN:
        return item.id
    ids, kinds = lane.columns["id"], lane.columns["kind"]
    earlier = reversed(range(ids.index(item.id, bisect_left(lane.columns["at"], item.at))))
    return next((ids[place] for place in earlier if kinds[place] in _SHOWN), item.id)
