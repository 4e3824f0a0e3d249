"""Prepares the board, the left side of the Live page. Filters and catch-up are in static/js/board/."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from feed.clients.registry import NEED_THE_HOOK
from feed.domain.attention import Reason
from feed.domain.findings import FindingKind
from feed.domain.state import LIVE_STATES, State, WaitKind
from feed.rendering import evidence, wording
from feed.store.models import Session
from feed.store.read import board, reasons
from feed.store.read.board import BoardGroup, BoardLine
from feed.store.read.conflicts import Conflicts
from feed.store.read.team import EVERYONES, Whose
from feed.templatetags.formats import call_url, session_url

_HEADINGS = {
    BoardGroup.NEEDS_YOU: "Needs you",
    BoardGroup.YOUR_TURN: "Your turn",
    BoardGroup.WORKING: "Working",
    BoardGroup.FINISHED: "Finished",
}
_SIGNS: dict[str, str] = {
    State.NEEDS_YOU: "◆",
    State.WORKING: "●",
    State.STALLED: "◌",
    State.IDLE: "○",
    State.FINISHED: "✓",
    State.ENDED: "■",
}
_FAR_FUTURE = 10**18


@dataclass(frozen=True, slots=True)
class BoardRow:
    """Places a line on the board."""

    line: BoardLine
    order: str
    since: int  # what its age counts from
    sign: str
    lacks_hook: bool
    reasons: list[tuple[Reason, str]]  # each with the URL of its evidence
    marks: list[evidence.Mark]
    finish: Reason | None  # what a viewer who opts in is told


def whole(whose: Whose = EVERYONES) -> dict[str, Any]:
    lines, left_out, owners = board.whole(whose)
    rows = sorted(map(_row, lines), key=lambda row: row.order)
    groups = [
        {"name": group, "heading": heading, "rows": [row for row in rows if row.line.group == group]}
        for group, heading in _HEADINGS.items()
    ]
    return {
        "groups": groups,
        "left_out": left_out,
        "owners": owners,
        "most_finished": board.MOST_FINISHED,
        "states": wording.STATE_LABELS,
    }


def rows_of(sessions: Sequence[Session], conflicts: Conflicts | None = None) -> list[BoardRow]:
    """Returns the rows of those sessions that belong on the board."""
    recent = [session for session in sessions if board.is_recent(session)]
    return [_row(line) for line in board.lines(recent, conflicts)] if recent else []


def _row(line: BoardLine) -> BoardRow:
    session = line.session
    # Without the hook, only a status file tells of a process or its end, and it reports prompts too.
    lacks_hook = session.source in NEED_THE_HOOK and not (
        session.hooked or session.pid or session.state == State.ENDED
    )
    url = session_url(session.key)
    linked = [(reason, call_url(*reason.call) if reason.call else url) for reason in line.reasons]
    if session.state in LIVE_STATES:
        marks = evidence.warnings(line.findings)
    else:
        marks = evidence.of_line(session, line.findings, line.outcomes)
    finish = reasons.of_finish(session, line.finished_at) if line.group == BoardGroup.FINISHED else None
    return BoardRow(line, _order(line), _since(line), _sign(line), lacks_hook, linked, marks, finish)


def _sign(line: BoardLine) -> str:
    if line.group == BoardGroup.YOUR_TURN:
        return "?"
    has_finding = line.group == BoardGroup.NEEDS_YOU and line.session.state != State.NEEDS_YOU
    return "▲" if has_finding else _SIGNS[line.session.state]


def _since(line: BoardLine) -> int:
    if line.group == BoardGroup.NEEDS_YOU:
        return line.reasons[0].since
    return line.session.last_event_at if line.group == BoardGroup.WORKING else line.finished_at


def _order(line: BoardLine) -> str:
    """Sorts a group by times that activity does not change, so that lines stay where they are."""
    if line.group == BoardGroup.FINISHED:
        rank, at = 1, _FAR_FUTURE - line.finished_at  # after the questions, if it joins them in Your turn
    elif line.group == BoardGroup.WORKING:
        rank, at = 0, line.session.started_at
    elif isinstance(line.reasons[0].kind, FindingKind):
        rank, at = 2, line.session.started_at
    else:
        rank, at = int(line.reasons[0].kind == WaitKind.ERROR), line.reasons[0].since
    return f"{rank}-{at:019d}-{line.session.pk:012d}"
