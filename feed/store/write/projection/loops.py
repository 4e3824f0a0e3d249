"""Keeps one loop finding for each agent that has a loop among its recent calls."""

from itertools import takewhile

import orjson

from feed.domain.events import Status
from feed.domain.findings import FindingKind
from feed.domain.items import ItemKind
from feed.domain.loops import (
    CYCLE_REPEATS,
    CYCLE_SPAN,
    FAILURES_IN_A_LOOP,
    LOOP_WINDOW,
    RecentCall,
    find_loop,
)
from feed.store import sql
from feed.store.rows import ItemRow
from feed.store.write.workspace import Workspace

_RECENT = """
    FROM feed_item WHERE session_id = ? AND agent_id = ? AND kind IN ('call', 'prompt')
    ORDER BY at DESC, key DESC LIMIT ?
"""
_CALLS = f"SELECT {', '.join(RecentCall._fields)}, kind {_RECENT}"
_REPEATED = f"""
    SELECT 1 FROM (SELECT result {_RECENT}) recent
    GROUP BY result HAVING COUNT(result) >= {min(FAILURES_IN_A_LOOP, CYCLE_REPEATS)} LIMIT 1
"""
_OURS = "FROM feed_finding WHERE session_id = ? AND kind = ? AND agent_id = ?"


def look(work: Workspace, newest: list[ItemRow]) -> None:
    telling = (row for row in work.changed_rows() if row.kind in (ItemKind.CALL, ItemKind.PROMPT))
    for agent_id in {row.agent_id for row in telling if row.status != Status.IN_PROGRESS}:
        _look_at(work, agent_id, _reach(work, newest))


def _reach(work: Workspace, newest: list[ItemRow]) -> int:
    """Counts the latest items among which a loop must repeat a result.

    Where only the newest changed, and none of them failed, a first loop can only be a cycle that they close.
    """
    may_have_failed = any(item.status == Status.FAILURE or item.test_result for item in newest)
    if may_have_failed or work.claims.looped or len(newest) < len(work.changed_items):
        return LOOP_WINDOW
    return min(len(newest) + work.claims.open_calls + CYCLE_SPAN, LOOP_WINDOW)


def _look_at(work: Workspace, agent_id: str, reach: int) -> None:
    loop = None
    if work.fetch(_REPEATED, agent_id, reach):  # which is cheap, and nearly always rules a loop out
        recent = takewhile(lambda row: row[-1] == "call", work.fetch(_CALLS, agent_id, LOOP_WINDOW))
        loop = find_loop([RecentCall(*row[:-1]) for row in recent][::-1])
    ours = (work.session.id, FindingKind.LOOP.value, agent_id)
    known = sql.fetch(f"SELECT at, evidence {_OURS}", ours) if work.claims.looped else []
    if known:
        sql.execute(f"DELETE {_OURS}", ours)
    if loop is None:
        return
    work.claims.looped = True
    call_ids = [call.client_id for call in loop.calls]
    # A long loop's first calls leave the window, but it is the same loop, and is announced once.
    began = [at for at, evidence in known if call_ids[0] in orjson.loads(evidence)]
    sql.execute(
        "INSERT INTO feed_finding (session_id, kind, agent_id, message, evidence, at, live)"
        " VALUES (?, ?, ?, ?, ?, ?, ?)",
        (*ours, loop.message, orjson.dumps(call_ids).decode(), min([loop.at, *began]), loop.live),
    )
