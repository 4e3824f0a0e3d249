import pytest

from feed.domain import clock
from feed.domain.findings import FindingKind
from feed.domain.state import State, WaitKind
from feed.store import board, findings, writer
from feed.store.models import Session
from observatory.demo import cast
from observatory.demo.player import Player
from tests.events import START, at

pytestmark = pytest.mark.django_db


def test_twenty_agents_show_every_state_and_finding_all_the_time(set_clock):
    player = Player(START)
    waits = set()
    for seconds in range(0, 400, 20):
        set_clock(seconds)
        while events := player.take_due(clock.now()):
            writer.record(events)
        writer.sweep()
        sessions = [line.session for line in board.whole().lines]
        found = [one.kind for some in findings.for_sessions(sessions).values() for one in some]
        assert len(sessions) == 20
        assert {session.state for session in sessions} == set(State)
        assert sorted(found) == sorted([*FindingKind, FindingKind.CONFLICT])
        waits |= {session.wait_kind for session in sessions}
    assert waits == {"", *WaitKind}
    assert len({session.source for session in sessions}) == 4
    assert any(session.unpriced_responses for session in sessions)


def test_no_agent_is_silent_for_long_enough_to_leave_the_board():
    player = Player(START)
    while player.take_due(at(11.9 * 3600)):
        pass
    later = set()
    while events := player.take_due(at(12.1 * 3600)):
        later |= {event.session_id for event in events}
    assert len(later) == 20


def test_the_history_covers_two_weeks_and_stays_off_the_board(set_clock):
    set_clock(0)
    for events in cast.history(START):
        writer.record(events)
    ages = {
        (START - started) // clock.DAY for started in Session.objects.values_list("started_at", flat=True)
    }
    assert ages == set(range(1, 15))
    assert board.whole().lines == []
