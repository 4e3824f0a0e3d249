"""Where a session's time went: in all, and agent by agent."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from feed.domain import clock
from feed.domain.items import ItemKind, item_key
from feed.domain.lanes import Spent
from feed.domain.spans import Activity, TimedItem, TimedItems, TimeSpan, spans_of, with_subagent_waits
from feed.domain.state import State
from feed.domain.time_axis import Scale, scale_for
from feed.store.models import Item, Session
from feed.store.read import entries, listing, queries
from feed.store.rows import AgentRow
from feed.store.write.workspace import MARKERS

_IN_THE_FOREGROUND = "FROM feed_agent WHERE session_id = ? AND NOT background"
_ASKED_IN_A_SUBAGENT = f"""id IN (
    SELECT asks_about FROM feed_item WHERE session_id = ? AND {MARKERS} AND kind = 'permission'
    AND agent_id IN (SELECT key {_IN_THE_FOREGROUND})
)"""
_IN_LANE = "session_id = ? AND agent_id = ?"
# The || keeps these from walking the whole lane by its index.
_RUNNING = "session_id = ? AND agent_id || '' = ? AND NOT settled AND ended_at IS NULL"
_SPAWNING = f"""
    session_id = ? AND agent_id || '' = '' AND key IN (SELECT ? || spawned_by {_IN_THE_FOREGROUND})
"""
_MAIN_CALL = "id = ? AND agent_id = ''"
_WORKED_OUT = {
    # A pipe can hide a failing test run's exit status, so its summary counts too.
    "has_failed": "(kind = 'turn_error' OR kind = 'call' AND status = 'failure' OR test_result = 'failed')",
    "ms": "model_ms + tool_ms + waiting_ms",
}
_COLUMNS = [_WORKED_OUT.get(name, name) for name in TimedItem._fields]


class Track(NamedTuple):
    agent: AgentRow | None  # None for the main agent
    spans: list[TimeSpan]


class ByAgent(NamedTuple):
    lanes: dict[str, TimedItems]  # by the agent's id, which is empty for the main agent
    tracks: list[Track]  # the main agent's, then each subagent's in the order that they began
    scale: Scale
    total_ms: dict[Activity, int]  # the main agent's


def in_all(session: Session) -> Spent:
    """Returns the main agent's totals. As stored, they take a foreground subagent's waits for tool time."""
    waited = 0
    if asked := _timed(_ASKED_IN_A_SUBAGENT, session.pk, session.pk):
        calls = _timed(_SPAWNING, session.pk, item_key(ItemKind.CALL, ""), session.pk)
        spans = with_subagent_waits(spans_of(calls), spans_of(asked))
        waited = sum(span.ms for span in spans if span.item.agent_id)
    return Spent(None, session.model_ms, session.tool_ms - waited, session.waiting_ms + waited)


def by_agent(session: Session) -> ByAgent:
    agents = listing.agents_of([session.pk])[session.pk]
    lanes = {key: _timed(_IN_LANE, session.pk, key) for key in ["", *(agent.key for agent in agents)]}
    scale = scale_for(lanes.values())

    subagents = []
    for agent in agents:
        spans = list(spans_of(lanes[agent.key], scale.briefest_ms))
        spans += _under_way(session, lanes[agent.key]) if agent.running else []
        if spans := spans or _whole_run(agent):
            subagents.append(Track(agent, spans))
    subagents.sort(key=lambda track: track.spans[0].start)

    foreground = [span for agent, spans in subagents if agent and not agent.background for span in spans]
    under_way = list(with_subagent_waits(_under_way(session, lanes[""]), foreground))
    main = Track(None, [*with_subagent_waits(spans_of(lanes[""], scale.briefest_ms), foreground), *under_way])
    return ByAgent(lanes, [main, *subagents], scale, _totals(session, lanes[""], under_way))


def arguments(item_ids: set[int]) -> dict[int, str]:
    return dict(Item.objects.filter(pk__in=item_ids).values_list("pk", "argument"))


def _timed(condition: str, *parameters: Any) -> TimedItems:
    return TimedItems(queries.columns(_COLUMNS, f"feed_item WHERE {condition} ORDER BY at, key", *parameters))


def _totals(session: Session, main_lane: TimedItems, under_way: Sequence[TimeSpan]) -> dict[Activity, int]:
    spent = in_all(session)
    failed = sum(item.tool_ms for item in main_lane.failures() if not item.spawns)
    totals = {
        Activity.MODEL: spent.model_ms,
        Activity.TOOLS: spent.tool_ms - failed,
        Activity.WAITING: spent.waiting_ms,
        Activity.FAILED: failed,
    }
    for span in under_way:
        totals[span.activity] += span.ms
    return totals


def _under_way(session: Session, lane: TimedItems) -> list[TimeSpan]:
    """Returns a span up to now for what an agent is still doing, if it is at work."""
    since = lane[-1].busy_until if lane else None
    if since is None or session.state not in (State.WORKING, State.NEEDS_YOU):
        return []
    running = _timed(_RUNNING, session.pk, lane[-1].agent_id)
    if waiting := [call for call in running if call.id == session.wait_item]:
        activity, item = Activity.WAITING, waiting[0]
    else:
        activity, item = (Activity.TOOLS, running[0]) if running else (Activity.MODEL, lane[-1])
    return [TimeSpan(since, max(since, clock.now()), activity, item)]


def _whole_run(agent: AgentRow) -> list[TimeSpan]:
    """Stands in for a foreground subagent whose own log was not read."""
    call = entries.find_call(agent.session_id, agent.spawned_by)
    if agent.background or call is None or call.ended_at is None:
        return []
    return [TimeSpan(call.at, call.ended_at, Activity.MODEL, item) for item in _timed(_MAIN_CALL, call.id)]
