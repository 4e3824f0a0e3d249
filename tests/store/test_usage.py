import random
from collections import Counter
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
import time_machine

from feed.domain import clock
from feed.domain.events import Channel, Kind, Status, Tokens
from feed.store.models import SessionBucket, ToolBucket, TotalBucket, UsageBucket
from feed.store.read import usage
from feed.store.read.usage import Period
from feed.store.write import writer
from tests.events import at, call, end, event, start

pytestmark = pytest.mark.django_db

MARCH = Period(date(2026, 3, 1), date(2026, 3, 31), UTC)


def response(seconds, response_id, output=100, model="claude-sonnet-4-5", **fields):
    return event(Kind.USAGE, seconds, id=response_id, model=model, tokens=Tokens(output=output), **fields)


def test_a_response_counts_on_the_viewers_day():
    early = clock.from_datetime(datetime(2026, 1, 25, 4, 8, tzinfo=UTC))
    writer.record([response(0, "r1")._replace(at=early)])
    for zone, day in ((ZoneInfo("America/Los_Angeles"), 24), (UTC, 25)):
        days = usage.by_day(Period(date(2026, 1, 23), date(2026, 1, 26), zone))
        assert {when.day: totals.output for when, totals in days.items() if totals.responses} == {day: 100}


@pytest.mark.parametrize("zone", ["UTC", "America/Los_Angeles", "Asia/Kathmandu", "Pacific/Kiritimati"])
@pytest.mark.parametrize(("first", "last"), [(8, 8), (7, 8), (3, 31)], ids=["one day", "two days", "weeks"])
def test_every_table_holds_exactly_the_periods_responses_across_a_change_of_clocks(zone, first, last):
    times = range(0, 32 * 86_400, 4_900)
    writer.record(response(t, f"r{t}", t + 1, session_id=f"s{t % 3}") for t in times)
    period = Period(date(2026, 3, first), date(2026, 3, last), ZoneInfo(zone))
    expected = sum(
        t + 1 for t in times if clock.to_datetime(at(t)).astimezone(period.zone).date() in period.days
    )
    assert usage.total(usage.by_day(period).values()).output == expected
    assert usage.total(usage.by_project_and_model(period).values()).output == expected
    assert usage.total(totals for _, totals in usage.costliest_sessions(period, 5)).output == expected


@pytest.mark.parametrize("candidates", [1, 4, 12, 200])
def test_the_costliest_of_a_period_need_not_be_the_costliest_of_all_time(candidates, monkeypatch):
    monkeypatch.setattr(usage, "_CANDIDATES", candidates)
    chance = random.Random(1)
    spent = [(f"s{n % 30}", chance.randrange(28), chance.randrange(1, 10**6)) for n in range(120)]
    writer.record(
        response(day * 86_400, f"r{n}", output, session_id=key) for n, (key, day, output) in enumerate(spent)
    )
    for days in (1, 7, 20, 28):
        first = clock.to_datetime(at(0)).date()
        expected = Counter()
        for key, day, output in spent:
            expected[key] += output if day < days else 0
        costliest = usage.costliest_sessions(Period(first, first + timedelta(days=days - 1), UTC), 3)
        assert [(session.key, totals.output) for session, totals in costliest] == (+expected).most_common(3)


def test_a_response_that_grows_counts_once():
    for output in (9, 9, 159):
        writer.record([response(0, "r1", output)])
    [totals] = usage.by_project_and_model(MARCH).values()
    assert (totals.responses, totals.output) == (1, 159)


def test_a_model_without_a_price_is_counted_as_unpriced():
    writer.record([response(0, "r1", 1000), response(1, "r2", model="home-made")])
    cells = usage.by_project_and_model(MARCH)
    assert (cells["shop", "claude-sonnet-4-5"].cost, cells["shop", "claude-sonnet-4-5"].unpriced) == (
        15_000_000,
        0,
    )
    assert (cells["shop", "home-made"].priced, cells["shop", "home-made"].unpriced) == (0, 1)


def test_percentiles_are_close_to_the_true_ones():
    chance = random.Random(1)
    durations = sorted(round(chance.lognormvariate(6, 1.5)) for _ in range(400))
    writer.record(end(n * 600, f"c{n}", tool_name="Bash", duration_ms=ms) for n, ms in enumerate(durations))
    [tool] = usage.by_tool(MARCH)
    assert tool.p50_ms == pytest.approx(durations[199], rel=0.1)
    assert tool.p95_ms == pytest.approx(durations[379], rel=0.1)


@time_machine.travel(clock.to_datetime(at(10)))
def test_a_call_counts_once_by_its_best_evidence():
    writer.record([start(0, "c1"), start(1, "open", "Read")])
    writer.record([end(2, "c1", Status.UNKNOWN)])
    writer.record([end(2, "c1", Status.FAILURE, duration_ms=40, channel=Channel.LOG)])
    assert usage.by_tool(MARCH) == [usage.ToolStatistics("Bash", calls=1, failures=1, p50_ms=40, p95_ms=40)]
    assert ToolBucket.objects.filter(span=1).count() == 1


def test_a_call_without_a_duration_counts_but_has_no_percentile():
    writer.record([end(0, "c1", tool_name="Bash")])
    assert usage.by_tool(MARCH) == [usage.ToolStatistics("Bash", 1, 0, None, None)]


@pytest.mark.parametrize("change", [writer.remove, writer.rebuild])
def test_sums_outlive_deletion_and_rebuilding(change):
    def sums():
        tables = (TotalBucket, UsageBucket, SessionBucket, ToolBucket)
        return [sorted(row[1:] for row in table.objects.values_list()) for table in tables]

    writer.record([*call(0, "c1"), response(1, "r1")])
    before = sums()
    change("s1")
    assert sums() == before
    assert all(before)


def test_two_years_of_days_add_up_in_a_zone_whose_midnight_is_off_the_hour():
    writer.record(response(t, f"r{t}") for t in range(0, 2 * 86_400, 900))
    days = usage.by_day(Period(date(2025, 1, 1), date(2026, 12, 31), ZoneInfo("Asia/Kathmandu")))
    assert max(totals.responses for totals in days.values()) == 96
    assert usage.total(days.values()).responses == 192
