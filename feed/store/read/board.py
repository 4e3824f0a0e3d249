"""Which sessions are on the board, and what each one's line says."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from django.db.models import QuerySet

from feed.domain import clock
from feed.domain.attention import Reason
from feed.domain.chains import chain_tool_summary
from feed.domain.findings import Found
from feed.domain.items import ItemKind
from feed.domain.state import EXPIRES_AFTER, LIVE_STATES, State
from feed.store import sql
from feed.store.models import Session
from feed.store.read import entries, findings, outcomes, reasons
from feed.store.read.conflicts import Conflicts
from feed.store.read.outcomes import Outcomes
from feed.store.read.team import EVERYONES, Whose

MOST_LIVE = 200
MOST_FINISHED = 100

_ASK = "ask"  # a question put to Ask is stored as a session, but is no agent
_UNUSED_STATES = (State.IDLE, State.ENDED)  # with nothing to show, such a session was only opened

_LAST_WORK = f"""
    SELECT id, (
        SELECT at FROM feed_item WHERE session_id = feed_session.id AND agent_id = ''
        AND kind NOT IN ('{ItemKind.SESSION_START}', '{ItemKind.SESSION_END}') ORDER BY at DESC LIMIT 1
    ) FROM feed_session WHERE id IN
"""


class BoardGroup(StrEnum):
    NEEDS_YOU = "needs_you"
    YOUR_TURN = "your_turn"  # closing questions; a page adds the turns that its viewer has not opened
    WORKING = "working"
    FINISHED = "finished"


@dataclass(frozen=True, slots=True)
class BoardLine:
    session: Session
    reasons: Sequence[Reason]
    chain: str  # the summary of its latest chain, while it is live
    finished_at: int
    findings: Sequence[Found]  # once it is finished, only those that mark the line
    outcomes: Outcomes  # once it is finished

    @property
    def group(self) -> BoardGroup:
        if self.session.state in LIVE_STATES:
            return BoardGroup.NEEDS_YOU if self.reasons else BoardGroup.WORKING
        return BoardGroup.YOUR_TURN if self.reasons else BoardGroup.FINISHED


class Board(NamedTuple):
    lines: list[BoardLine]
    left_out: int
    owners: list[Whose]  # of all the last day's sessions, whoever's the lines are


def is_recent(session: Session) -> bool:
    is_an_agents = session.has_activity and session.source != _ASK
    was_only_opened = session.state in _UNUSED_STATES and not (
        session.title or session.call_count or session.output_tokens
    )
    return is_an_agents and not was_only_opened and session.last_event_at > clock.now() - EXPIRES_AFTER


def active_since(at: int) -> QuerySet[Session]:
    sessions = Session.objects.filter(has_activity=True, last_event_at__gt=at).exclude(source=_ASK)
    return sessions.exclude(state__in=_UNUSED_STATES, title="", call_count=0, output_tokens=0)


def whole(whose: Whose = EVERYONES) -> Board:
    """Picks the latest lines, those that wait or ask before the others."""
    recent = active_since(clock.now() - EXPIRES_AFTER).order_by("-last_event_at")
    everyones = recent.values_list("id", "person", "machine", "state", "question", named=True)
    rows = [row for row in everyones if whose.includes(row)]
    live = [row for row in rows if row.state in LIVE_STATES]
    live.sort(key=lambda row: row.state != State.NEEDS_YOU)
    finished = [row for row in rows if row.state not in LIVE_STATES]
    finished.sort(key=lambda row: not (row.state == State.FINISHED and row.question))
    shown = [row.id for row in live[:MOST_LIVE] + finished[:MOST_FINISHED]]
    owners = sorted({Whose(row.person, row.machine) for row in everyones})
    return Board(lines(list(Session.objects.in_bulk(shown).values())), len(rows) - len(shown), owners)


def lines(sessions: Sequence[Session], conflicts: Conflicts | None = None) -> list[BoardLine]:
    live = [session for session in sessions if session.state in LIVE_STATES]
    finished = [session for session in sessions if session.state not in LIVE_STATES]
    found = findings.for_sessions(live, conflicts) | findings.warnings(finished)
    why = reasons.of_sessions(sessions, found)
    made = outcomes.of_sessions(finished)
    chains = entries.members_of(session.last_chain for session in live if session.last_chain)
    finishes = finishing_times(finished)
    return [
        BoardLine(
            session,
            why.get(session.pk, ()),
            chain_tool_summary(chains.get(session.last_chain or 0, ())),
            finishes.get(session.pk, session.last_event_at),
            found.get(session.pk, ()),
            made[session.pk],
        )
        for session in sessions
    ]


def finishing_times(sessions: Sequence[Session]) -> dict[int, int]:
    """Finds when each last did something: closing or reopening the client must not move its line."""
    times = dict(sql.fetch_in(_LAST_WORK, (), [session.pk for session in sessions]))
    return {session.pk: times.get(session.pk) or session.last_event_at for session in sessions}
