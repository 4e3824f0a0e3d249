"""Reads the roll-ups for a period of the viewer's days."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, tzinfo
from typing import Any, NamedTuple

from django.db.models import Max, Min

from feed.domain import clock
from feed.store import sql
from feed.store.models import Session
from feed.store.models.rollups import ALL_TIME, SessionBucket, TotalBucket
from feed.store.write.rollups import QUARTER, SPANS, TOTAL_SPANS, UNTIMED, USAGE_SUMS

_SUMS = ", ".join(f"SUM({name})" for name in USAGE_SUMS)
_CANDIDATES = 200  # sessions, the costliest of all time


class Totals(NamedTuple):
    responses: int = 0
    unpriced: int = 0
    input: int = 0
    cache_read: int = 0
    cache_write: int = 0
    output: int = 0
    cost: int = 0  # billionths of a dollar, for the priced responses

    @property
    def tokens(self) -> int:
        return self.input + self.cache_read + self.cache_write + self.output

    @property
    def priced(self) -> int:
        return self.responses - self.unpriced


class ToolStatistics(NamedTuple):
    name: str
    calls: int
    failures: int
    p50_ms: int | None
    p95_ms: int | None


@dataclass(frozen=True, slots=True)
class Period:
    first: date
    last: date
    zone: tzinfo

    @property
    def days(self) -> list[date]:
        return [self.first + timedelta(days=n) for n in range((self.last - self.first).days + 1)]

    def quarters(self, first: date, last: date) -> tuple[int, int]:
        """Returns the quarters of the first day's midnight and of the one after the last day."""
        start, end = (datetime.combine(day, time(), self.zone) for day in (first, last + timedelta(days=1)))
        return clock.from_datetime(start) // QUARTER, clock.from_datetime(end) // QUARTER


def total(parts: Iterable[Totals]) -> Totals:
    return Totals(*map(sum, zip(*parts, strict=True)))


def recorded_days(zone: tzinfo) -> tuple[date, date] | None:
    """Returns the first and the last day with any usage."""
    first, last = TotalBucket.objects.filter(span=1).aggregate(Min("start"), Max("start")).values()
    if first is None:
        return None
    first, last = (clock.to_datetime(quarter * QUARTER).astimezone(zone).date() for quarter in (first, last))
    return first, last


def by_day(period: Period) -> dict[date, Totals]:
    days = period.days
    runs = [
        (n, *run) for n, day in enumerate(days) for run in _cover(*period.quarters(day, day), TOTAL_SPANS)
    ]
    rows = _in_runs(runs, "feed_total_bucket", f"n, {_SUMS}", "GROUP BY n")
    return dict.fromkeys(days, Totals()) | {days[n]: _totals(sums) for n, *sums in rows}


def by_project_and_model(period: Period) -> dict[tuple[str, str], Totals]:
    rows = _in_period(period, "feed_usage_bucket", f"project, model, {_SUMS}", "GROUP BY project, model")
    return {(project, model): _totals(sums) for project, model, *sums in rows}


def by_person(period: Period) -> dict[str, Totals]:
    """Sums each person's usage, without sessions that are nobody's or have been deleted."""
    if not (owners := dict(Session.objects.exclude(person="").values_list("key", "person"))):
        return {}
    rows = _in_period(period, "feed_session_bucket", f"session_key, {_SUMS}", "GROUP BY session_key")
    used = defaultdict(list)
    for key, *sums in rows:
        if key in owners:
            used[owners[key]].append(_totals(sums))
    return {person: total(parts) for person, parts in used.items()}


def by_day_project_and_model(period: Period) -> Iterator[tuple[date, str, str, Totals]]:
    for day in period.days:
        for (project, model), totals in sorted(by_project_and_model(Period(day, day, period.zone)).items()):
            yield day, project, model, totals


def costliest_sessions(period: Period, limit: int) -> list[tuple[Session | None, Totals]]:
    """Lists what each used within the period. None stands for a session that has been deleted."""
    # A session's cost in all bounds its cost in a period. A long period's costliest thus show among a few.
    in_all = SessionBucket.objects.filter(span=ALL_TIME).order_by("-cost")
    candidates = dict(in_all.values_list("session_key", "cost")[:_CANDIDATES])
    costliest = _costliest(period, limit, among=candidates)
    if len(costliest) < limit or min(totals.cost for totals in costliest.values()) <= min(
        candidates.values()
    ):
        costliest = _costliest(period, limit)
    sessions = Session.objects.in_bulk(costliest, field_name="key")
    return [(sessions.get(key), totals) for key, totals in costliest.items()]


def _costliest(period: Period, limit: int, among: Collection[str] = ()) -> dict[str, Totals]:
    only = f"AND session_key IN ({sql.placeholders(len(among))})" if among else ""
    order = f"ORDER BY SUM(cost) DESC, SUM(output) DESC, session_key LIMIT {limit:d}"
    rest = f"{only} GROUP BY session_key {order}"
    rows = _in_period(period, "feed_session_bucket", f"session_key, {_SUMS}", rest, *among)
    return {key: _totals(sums) for key, *sums in rows}


def by_tool(period: Period) -> list[ToolStatistics]:
    """Sums up each tool's calls, the most used first."""
    columns = "tool_name, band, SUM(calls), SUM(failures), SUM(total_ms)"
    rows = _in_period(period, "feed_tool_bucket", columns, "GROUP BY tool_name, band")
    bands = defaultdict(list)
    for name, *numbers in sorted(rows):
        bands[name].append(_Band(*map(int, numbers)))
    tools = [
        ToolStatistics(
            name,
            calls=sum(band.calls for band in histogram),
            failures=sum(band.failures for band in histogram),
            p50_ms=_percentile(histogram, 50),
            p95_ms=_percentile(histogram, 95),
        )
        for name, histogram in bands.items()
    ]
    return sorted(tools, key=lambda tool: -tool.calls)


class _Band(NamedTuple):
    number: int
    calls: int
    failures: int
    total_ms: int


def _percentile(histogram: Sequence[_Band], percent: int) -> int | None:
    """Returns the mean of the band that holds it."""
    timed = [band for band in histogram if band.number != UNTIMED]
    remaining = sum(band.calls for band in timed) * percent
    for band in timed:
        remaining -= band.calls * 100
        if remaining <= 0:
            return round(band.total_ms / band.calls)
    return None


def _totals(sums: Iterable[Any]) -> Totals:
    return Totals(*map(int, sums))  # PostgreSQL sums to decimals


def _in_period(period: Period, table: str, columns: str, rest: str, *parameters: str) -> list[Any]:
    runs = [(0, *run) for run in _cover(*period.quarters(period.first, period.last), SPANS)]
    return _in_runs(runs, table, columns, rest, *parameters)


def _in_runs(
    runs: Sequence[tuple[int, ...]], table: str, columns: str, rest: str, *parameters: str
) -> list[Any]:
    """Reads runs of buckets. Each is a number `n` to group by, and what `_cover` gives."""
    if not runs:  # a day that the zone skipped
        return []
    # Written out, since SQLite before 3.32 takes at most 999 parameters.
    values = ", ".join("({:d}, {:d}, {:d}, {:d})".format(*run) for run in runs)
    return sql.fetch(
        f"WITH runs (n, size, since, until) AS (VALUES {values})"
        f" SELECT {columns} FROM runs CROSS JOIN {table}"
        f" WHERE span = size AND start >= since AND start < until {rest}",
        parameters,
    )


def _cover(start: int, end: int, spans: Sequence[int]) -> list[tuple[int, int, int]]:
    """Fills a time with the largest buckets that fit. Each run of them is a span, a start and an end."""
    if start >= end:
        return []
    *smaller, span = spans
    first, last = start + -start % span, end - end % span
    if first >= last:
        return _cover(start, end, smaller)
    return [*_cover(start, first, smaller), (span, first, last), *_cover(last, end, smaller)]
