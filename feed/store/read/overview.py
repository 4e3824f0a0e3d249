"""The board's groups and the sessions whose tests fail, counted in full and listed in part."""

from typing import NamedTuple

from django.db.models import QuerySet

from feed.domain import clock
from feed.domain.state import EXPIRES_AFTER, LIVE_STATES, State
from feed.domain.test_runs import TestResult
from feed.store.models import Session
from feed.store.read import board
from feed.store.read.board import BoardGroup, BoardLine
from feed.store.read.usage import Period
from feed.store.write.rollups import QUARTER

FAILING_TESTS = "failing_tests"
LISTS = (FAILING_TESTS, *(group.value for group in BoardGroup))


class Listed(NamedTuple):
    total: int
    lines: list[BoardLine]


def lists(period: Period, person: str, part: slice) -> dict[str, Listed]:
    """Returns a part of each of `LISTS`, the latest first. The period bounds only the failing tests."""
    now = clock.now()
    on_board = now - EXPIRES_AFTER
    start, end = (quarter * QUARTER for quarter in period.quarters(period.first, period.last))
    if end > now:
        start = min(start, on_board)  # or last night's failures would be on the board, but not "today's"

    def since(at: int) -> QuerySet[Session]:
        sessions = board.active_since(at).order_by("-last_event_at", "-pk")
        return sessions.filter(person__iexact=person) if person else sessions

    def finished(sessions: QuerySet[Session]) -> Listed:
        sessions = sessions.exclude(state__in=LIVE_STATES)
        return Listed(sessions.count(), board.lines(list(sessions[part])))

    failing = since(start).filter(test_result=TestResult.FAILED, edited_after_tests=False)
    found = {FAILING_TESTS: finished(failing.filter(last_event_at__lt=end))}
    live = board.lines(list(since(on_board).filter(state__in=LIVE_STATES)))
    for group in (BoardGroup.NEEDS_YOU, BoardGroup.WORKING):
        members = [line for line in live if line.group == group]
        found[group.value] = Listed(len(members), members[part])
    asking = since(on_board).filter(state=State.FINISHED, question__gt="")
    found[BoardGroup.YOUR_TURN.value] = finished(asking)
    return found | {BoardGroup.FINISHED.value: finished(since(on_board))}
