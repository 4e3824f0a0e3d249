"""Collects the evidence for a session's state and stores the verdict."""

from itertools import takewhile

from feed.domain import state
from feed.domain.clock import MILLISECOND
from feed.domain.events import Status
from feed.domain.items import CLOSING_KINDS, ItemKind
from feed.domain.state import Evidence, Wait, WaitKind
from feed.domain.tools import ToolKind
from feed.store import sql
from feed.store.projection import permissions
from feed.store.rows import ItemRow
from feed.store.workspace import MARKERS, Workspace

_ASKING_TOOLS: dict[str, WaitKind] = {ToolKind.QUESTION: WaitKind.QUESTION, ToolKind.PLAN: WaitKind.PLAN}
_LONGEST_ERROR = 300
_TAIL = """
    SELECT kind, at, id, output FROM feed_item WHERE session_id = ? AND agent_id = ''
    AND kind NOT IN ('permission', 'notice') ORDER BY at DESC, key DESC LIMIT 8
"""
_LAST_PROMPT = f"SELECT MAX(at) FROM feed_item WHERE session_id = ? AND {MARKERS} AND kind = 'prompt'"


def judge(work: Workspace) -> None:
    session = work.session
    tail = sql.fetch(_TAIL, (session.id,))
    closing = list(takewhile(lambda row: row[0] in CLOSING_KINDS, tail))
    # Opening the session again leaves behind how it stopped before.
    kinds = [row[0] for row in closing]
    if ItemKind.SESSION_START in kinds:
        closing = closing[: kinds.index(ItemKind.SESSION_START) + 1]
    running = [
        call for call in work.items("NOT settled AND ended_at IS NULL") if call.status == Status.IN_PROGRESS
    ]
    subagents_running = bool(
        sql.fetch("SELECT 1 FROM feed_agent WHERE session_id = ? AND running LIMIT 1", (session.id,))
    )

    waits = _open_waits(work, running)
    for kind, at, item_id, text in closing:
        if kind == ItemKind.TURN_ERROR:
            error = work.bodies.text(text).strip().partition("\n")[0] if text is not None else ""
            waits.append(Wait(WaitKind.ERROR, at, item_id, "", error[:_LONGEST_ERROR]))
    evidence = Evidence(
        # With no timeline at all, nothing says that it works.
        closing_kinds=[row[0] for row in closing] if tail else [ItemKind.SESSION_START],
        closed_at=closing[0][1] if closing else session.last_event_at,
        turn_started_at=sql.fetch(_LAST_PROMPT, (session.id,))[0][0] or session.started_at,
        subagents_running=subagents_running,
        waits=waits,
        timeouts_at=[
            (call.ran_at or call.at) + call.timeout_ms * MILLISECOND for call in running if call.timeout_ms
        ],
        last_event_at=session.last_event_at,
        dismissed_at=session.dismissed_at,
    )
    verdict = state.judge(evidence, work.now)
    session.state, session.state_since, session.deadline = (
        verdict.state.value,
        verdict.since,
        verdict.deadline,
    )
    wait = verdict.wait
    session.wait_kind, session.wait_item = (wait.kind.value, wait.item_id) if wait else ("", None)
    session.wait_tool, session.wait_text = (wait.tool, wait.text) if wait else ("", "")


def _open_waits(work: Workspace, running: list[ItemRow]) -> list[Wait]:
    asking = {call.id: call for call in running if call.tool_kind in _ASKING_TOOLS}
    waits = [
        Wait(_ASKING_TOOLS[call.tool_kind], call.at, call.id, call.tool_name, call.argument)
        for call in asking.values()
    ]
    return waits + [
        Wait(
            WaitKind.PERMISSION,
            request.at,
            request.asks_about or request.id,
            request.tool_name,
            request.argument,
        )
        for request in permissions.unanswered(work)
        if request.asks_about not in asking
    ]
