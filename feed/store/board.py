"""Which sessions are on the board, and what each one's line says."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from django.db.models import Case, Exists, OuterRef, QuerySet, Subquery, When

from feed.domain import clock
from feed.domain.attention import FINDING_LABELS, Reason, cause_of, describe_wait
from feed.domain.chains import chain_tool_summary
from feed.domain.findings import CONFLICT_WINDOW, FindingKind, Found
from feed.domain.items import ItemKind
from feed.domain.state import EXPIRES_AFTER, LIVE_STATES, State, WaitKind
from feed.store import findings, sql
from feed.store.models import Edit, Item, Session

MOST_LIVE = 200
MOST_FINISHED = 100


class Group(StrEnum):
    NEEDS_YOU = "needs_you"
    WORKING = "working"
    FINISHED = "finished"


@dataclass(frozen=True, slots=True)
class Line:
    session: Session
    reasons: Sequence[Reason]
    chain: str  # the summary of its latest chain, while it is live
    finished_at: int

    @property
    def group(self) -> Group:
        if self.reasons:
            return Group.NEEDS_YOU
        return Group.WORKING if self.session.state in LIVE_STATES else Group.FINISHED


class Board(NamedTuple):
    lines: list[Line]
    left_out: int


class _Call(NamedTuple):
    tool_name: str
    duration_ms: int | None
    status: str


def is_recent(session: Session) -> bool:
    return session.has_activity and session.last_event_at > clock.now() - EXPIRES_AFTER


def active_since(at: int) -> QuerySet[Session]:
    return Session.objects.filter(has_activity=True, last_event_at__gt=at)


def whole() -> Board:
    recent = active_since(clock.now() - EXPIRES_AFTER)
    waiting_first = Case(When(state=State.NEEDS_YOU, then=0), default=1)
    live = recent.filter(state__in=LIVE_STATES).order_by(waiting_first, "-last_event_at")
    finished = recent.exclude(state__in=LIVE_STATES).order_by("-last_event_at")
    # By id, since a session may finish between the two queries.
    sessions = {session.pk: session for session in [*live[:MOST_LIVE], *finished[:MOST_FINISHED]]}
    left_out = recent.count() - len(sessions) if len(sessions) >= MOST_FINISHED else 0
    return Board(lines(list(sessions.values())), max(left_out, 0))


def lines(sessions: Sequence[Session]) -> list[Line]:
    live = [session for session in sessions if session.state in LIVE_STATES]
    why = reasons(live, findings.for_sessions(live))
    chains = _chain_summaries(live)
    finishes = _finishing_times([session.pk for session in sessions if session.state not in LIVE_STATES])
    return [
        Line(
            session,
            why.get(session.pk, ()),
            chains.get(session.pk, ""),
            finishes.get(session.pk) or session.last_event_at,
        )
        for session in sessions
    ]


def reasons(sessions: Sequence[Session], found: dict[int, list[Found]]) -> dict[int, list[Reason]]:
    """Each session's wait, then its live findings that nobody has dismissed."""
    waiting = [session for session in sessions if session.state == State.NEEDS_YOU]
    items = Item.objects.only("key", "kind", "client_id").in_bulk([session.wait_item for session in waiting])
    why = defaultdict(list)
    for session in waiting:
        why[session.pk].append(_wait_reason(session, items.get(session.wait_item)))
    for session in sessions:
        for finding in found.get(session.pk, ()):
            if finding.live and session.state in LIVE_STATES and finding.at > session.dismissed_at:
                why[session.pk].append(_finding_reason(session, finding))
    return dict(why)


def sharing_files_with(sessions: Sequence[Session]) -> list[Session]:
    """The other live sessions for which a change in these may begin or end a conflict."""
    recent = clock.now() - CONFLICT_WINDOW
    editors = [session.pk for session in sessions if session.files_changed]
    if not editors:
        return []
    paths = Edit.objects.filter(session__in=editors, at__gt=recent).values("path")
    shared = Edit.objects.filter(session=OuterRef("pk"), at__gt=recent, path__in=paths)
    others = active_since(recent).exclude(pk__in=[session.pk for session in sessions])
    return list(others.filter(Exists(shared), state__in=LIVE_STATES)[:MOST_LIVE])


def _wait_reason(session: Session, item: Item | None) -> Reason:
    kind = WaitKind(session.wait_kind)
    # Later evidence may tie a permission request to another call, and may move the time of any other wait.
    identity = item.key if item and kind != WaitKind.PERMISSION else session.state_since
    return Reason(
        kind=kind,
        cause=cause_of(session.key, identity),
        text=describe_wait(kind, session.wait_tool, session.wait_text),
        since=session.state_since,
        call=(session.key, item.client_id) if item and item.kind == ItemKind.CALL else None,
    )


def _finding_reason(session: Session, finding: Found) -> Reason:
    kind = FindingKind(finding.kind)
    # Both sides of a conflict give it the same cause.
    involved = sorted({session.key, *(key for key, _ in finding.calls)})
    own_calls = [call for call in finding.calls if call[0] == session.key]
    return Reason(
        kind=kind,
        cause=cause_of(kind, finding.at, *involved),
        text=f"{FINDING_LABELS[kind]}: {finding.message}",
        since=finding.at,
        call=own_calls[-1] if own_calls else None,
    )


def _chain_summaries(sessions: Iterable[Session]) -> dict[int, str]:
    rows = sql.fetch_in(
        "SELECT member.session_id, member.tool_name, member.duration_ms, member.status"
        " FROM feed_item head JOIN feed_item member ON member.session_id = head.session_id"
        " AND member.agent_id = head.agent_id AND member.at >= head.at AND member.chain = head.id"
        " WHERE head.id IN",
        (),
        [session.last_chain for session in sessions if session.last_chain is not None],
    )
    calls = defaultdict(list)
    for session_id, *call in rows:
        calls[session_id].append(_Call(*call))
    return {session_id: chain_tool_summary(chain) for session_id, chain in calls.items()}


def _finishing_times(session_ids: Sequence[int]) -> dict[int, int | None]:
    """When each last did something: closing or reopening the client must not move its line."""
    last_work = (
        Item.objects.filter(session=OuterRef("pk"), agent_id="")
        .exclude(kind__in=[ItemKind.SESSION_START, ItemKind.SESSION_END])
        .order_by("-at")
        .values("at")[:1]
    )
    sessions = Session.objects.filter(pk__in=session_ids).annotate(at=Subquery(last_work))
    return dict(sessions.values_list("pk", "at"))
