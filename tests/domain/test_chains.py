from itertools import permutations
from types import SimpleNamespace

import pytest

from feed.domain.chains import chain_status, chain_tool_summary, chain_total_duration, pair_tool_events
from feed.domain.events import Channel, Status
from tests.events import at, call, end, prompt, start


def pair(tool_name="Read", duration_ms=None, status="success"):
    return SimpleNamespace(tool_name=tool_name, duration_ms=duration_ms, status=status)


def test_three_reads_and_an_edit():
    chain = [pair("Read", 10), pair("Read", 15), pair("Read", 8), pair("Edit", 5)]
    assert chain_tool_summary(chain) == "Read x3, Edit"
    assert chain_total_duration(chain) == 38
    assert chain_status(chain) == "success"


@pytest.mark.parametrize(
    ("names", "summary"),
    [
        (["Bash", "Read"], "Bash, Read"),
        (["Read", "Bash"], "Bash, Read"),
        (["Bash", "Write", "Write"], "Write x2, Bash"),
        (["Read", "apply_patch"], "apply_patch, Read"),
    ],
)
def test_the_summary_sorts_by_count_then_name_and_shows_no_x1(names, summary):
    assert chain_tool_summary([pair(name) for name in names]) == summary


@pytest.mark.parametrize(("durations", "total"), [([None, None], None), ([None, 7, 3], 10), ([0, None], 0)])
def test_the_duration_skips_unknown_ones(durations, total):
    assert chain_total_duration([pair(duration_ms=duration) for duration in durations]) == total


@pytest.mark.parametrize(
    ("statuses", "expected"),
    [
        (["success", "in_progress", "success"], "in_progress"),
        (["failure", "in_progress"], "in_progress"),
        (["success", "failure", "success"], "has_failures"),
        (["denied", "failure"], "has_failures"),
        (["success", "denied"], "mixed"),
        (["success", "interrupted"], "mixed"),
        (["unknown"], "mixed"),
    ],
)
def test_the_status_is_the_most_pressing_one(statuses, expected):
    assert chain_status([pair(status=status) for status in statuses]) == expected


def test_an_empty_chain():
    assert (chain_tool_summary([]), chain_total_duration([]), chain_status([])) == ("", None, "success")


def test_parallel_calls_pair_by_id_in_any_order():
    events = [prompt(0), start(1, "a", "Read"), start(2, "b"), end(3, "b", Status.FAILURE), end(5, "a")]
    for order in permutations(events):
        paired = [(one.id, one.tool_name, one.status, one.duration_ms) for one in pair_tool_events(order)]
        assert paired == [("a", "Read", "success", 4000), ("b", "Bash", "failure", 1000)]


def test_a_call_without_an_end_is_in_progress():
    assert chain_status(pair_tool_events([*call(1, "a"), start(2, "b")])) == "in_progress"


def test_one_id_in_two_sessions_is_two_calls():
    assert len(pair_tool_events([start(1, "a"), start(1, "a", session_id="s2")])) == 2


@pytest.mark.parametrize(("measured", "duration"), [(None, None), (-5, 0), (20, 20)])
def test_an_end_stamped_before_its_start_gives_no_negative_duration(measured, duration):
    (paired,) = pair_tool_events([start(5, "a"), end(4, "a", duration_ms=measured)])
    assert (paired.duration_ms, paired.started_at, paired.ended_at) == (duration, at(5), at(5))


@pytest.mark.parametrize(
    ("weaker", "stronger"),
    [
        ({"status": Status.DENIED, "presumed": True}, {"status": Status.SUCCESS}),
        ({"status": Status.UNKNOWN, "channel": Channel.LOG}, {"status": Status.SUCCESS}),
        ({"status": Status.SUCCESS, "channel": Channel.LOG}, {"status": Status.FAILURE}),
    ],
)
def test_the_status_takes_the_best_evidence_not_the_latest(weaker, stronger):
    for first, second in permutations([weaker, stronger]):
        (paired,) = pair_tool_events([start(1, "a"), end(2, "a", **first), end(3, "a", **second)])
        assert paired.status == stronger["status"]
