import random

import pytest

from feed.domain.events import Kind
from feed.store import sql
from feed.store.models import Session
from feed.store.read import entries, updates, windows
from feed.store.read.entries import Chain, LanePlace, Spawn, Subagent, Text, place_of
from feed.store.write import writer
from tests.events import call, end, event, prompt, start

pytestmark = pytest.mark.django_db


def says(seconds, text, **fields):
    return event(Kind.MESSAGE, seconds, id=text, text=text, **fields)


def calls(count, first=0, **fields):
    return [each for n in range(first, first + count) for each in call(n + 1, f"c{n}", "Read", **fields)]


def stored(*events):
    writer.record(events)
    return Session.objects.get(key="s1")


def outline(found):
    def describe(entry):
        match entry:
            case Text():
                return entry.text
            case Chain():
                return (entry.item.client_id, len(entry.calls))
            case Spawn():
                return {entry.item.client_id: [describe(each) for each in entry.subagents]}
            case Subagent():
                return {entry.agent.key: outline(entry.lane.entries)}

    return [describe(entry) for entry in found]


def changes_of(session, since):
    return updates.of_sessions([session], since)[session.pk]


def test_texts_and_subagents_end_chains_but_markers_do_not():
    session = stored(
        prompt(0, "Go"),
        *call(1, "a"),
        event(Kind.PERMISSION, 1.5, tool_name="Bash"),
        *call(2, "b"),
        says(3, "Hm"),
        *call(4, "c"),
        start(5, "task", "Agent", {"description": "Look"}),
        event(Kind.AGENT, 5, agent_id="A", spawned_by="task"),
        *call(6, "inner", agent_id="A"),
        *call(7, "d"),
    )
    assert outline(windows.earlier(session.pk, "").entries) == [
        "Go",
        ("a", 2),
        "Hm",
        ("c", 1),
        {"task": [{"A": [("inner", 1)]}]},
        ("d", 1),
    ]


@pytest.mark.parametrize("spawned_by", ["", "not-seen-yet", "own"])
def test_a_subagent_without_a_spawning_call_stands_where_it_began(spawned_by):
    session = stored(
        prompt(0, "Go"),
        event(Kind.AGENT, 1, agent_id="A", spawned_by=spawned_by),
        *call(1, "own", agent_id="A"),
        says(2, "Done"),
    )
    own = {"own": []} if spawned_by == "own" else ("own", 1)
    assert outline(windows.earlier(session.pk, "").entries) == ["Go", {"A": [own]}, "Done"]


def test_a_window_never_starts_inside_a_chain():
    lane = windows.earlier(stored(*calls(250)).pk, "")
    assert outline(lane.entries) == [("c100", 100), ("c200", 50)]
    assert [len(chain.rows) for chain in lane.entries] == [100, 50]
    assert lane.floor == place_of(lane.entries[0])


@pytest.mark.parametrize("seed", range(4))
def test_paging_in_either_direction_meets_every_entry_once(seed):
    chance = random.Random(seed)
    events, seconds = [], 0
    for n in range(500):
        seconds += chance.choice([0, 0, 1])  # many share an instant
        roll = chance.random()
        if roll < seed * 0.05:
            events.append(says(seconds, f"m{n}"))
        else:
            events += call(
                seconds, f"{chance.choice('aB_')}{n}", agent_id=f"A{n}" if roll > 1 - seed * 0.2 else ""
            )
    session = stored(*events)

    lane = windows.earlier(session.pk, "")
    backwards = lane.entries
    while lane.floor:
        lane = windows.earlier(session.pk, "", lane.floor)
        backwards = lane.entries + backwards
    lane = windows.later(session.pk, "", LanePlace(0, ""))
    forwards = lane.entries
    while lane.ceiling:
        lane = windows.later(session.pk, "", lane.ceiling)
        forwards = forwards + lane.entries

    places = [place_of(entry) for entry in backwards]
    assert places == [place_of(entry) for entry in forwards] == sorted(set(places))
    assert [str(place) for place in places] == sorted(map(str, places))
    assert sum(len(entry.calls) if isinstance(entry, Chain) else 1 for entry in backwards) == 500


def test_a_window_takes_as_many_queries_in_a_long_session_as_in_a_short_one(monkeypatch):
    def rows_and_queries():
        counts, fetch = [], sql.fetch
        with monkeypatch.context() as patch:
            patch.setattr(sql, "fetch", lambda *query: counts.append(len(rows := fetch(*query))) or rows)
            windows.earlier(session.pk, "")
        return counts

    session = stored(*calls(300))
    short = rows_and_queries()
    stored(*calls(900, first=300))
    assert rows_and_queries() == short


def test_a_growing_chain_changes_by_its_header_and_one_row():
    since = stored(*calls(60)).revision
    (chain,) = changes_of(stored(start(70, "next")), since).entries
    assert len(chain.calls) == 61
    assert [row.client_id for row in chain.rows] == ["next"]


def test_a_late_message_changes_both_halves_of_its_chain():
    since = stored(*calls(5)).revision
    changed = changes_of(stored(says(2.5, "Late")), since).entries
    assert outline(changed) == [("c0", 2), "Late", ("c2", 3)]


def test_a_call_that_turns_out_to_spawn_leaves_its_chain():
    since = stored(*call(1, "a"), start(2, "skill", "Skill")).revision
    session = stored(event(Kind.AGENT, 3, agent_id="A", spawned_by="skill"), end(4, "x", agent_id="A"))
    changed = outline(changes_of(session, since).entries)
    assert ("a", 1) in changed
    assert {"skill": [{"A": []}]} in changed


def test_a_flood_or_a_rebuild_is_too_much_to_send_piece_by_piece():
    since = stored(prompt(0)).revision
    session = stored(*calls(updates.MOST_ROWS + 1))
    assert changes_of(session, since).too_many

    since = stored(says(999, "Done")).revision
    assert changes_of(session, since) == updates.Update()
    writer.rebuild("s1")
    assert changes_of(Session.objects.get(), since).too_many


def test_subagents_that_claim_to_have_spawned_each_other_do_not_hang_a_permalink():
    session = stored(
        start(1, "in-a", "Agent", agent_id="A"),
        start(2, "in-b", "Agent", agent_id="B"),
        event(Kind.AGENT, 3, agent_id="A", spawned_by="in-b"),
        event(Kind.AGENT, 3, agent_id="B", spawned_by="in-a"),
    )
    assert windows.around(entries.find_call(session.pk, "in-a")).loaded


def test_a_flood_in_one_session_leaves_the_changes_of_another_whole():
    since = updates.revision()
    writer.record(
        [start(number, f"c{number}", session_id="flood") for number in range(updates.MOST_ROWS + 1)]
    )
    writer.record([start(1, "a")])
    calm, flood = Session.objects.get(key="s1"), Session.objects.get(key="flood")
    found = updates.of_sessions([calm, flood], since)
    assert found[flood.pk].too_many
    assert [row.client_id for chain in found[calm.pk].entries for row in chain.rows] == ["a"]
