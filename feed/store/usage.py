"""Reads the roll-ups for a period of the viewer's days."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, tzinfo
from typing import Any, NamedTuple

from feed.domain import clock
from feed.store import sql
from feed.store.models import Session
from feed.store.rollups import QUARTER, SPANS, UNTIMED, USAGE_SUMS

_SUMS = ", ".join(f"SUM({name})" for name in USAGE_SUMS)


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


class ToolUse(NamedTuple):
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
        """From the first day's midnight to the one after the last day."""
        start, end = (datetime.combine(day, time(), self.zone) for day in (first, last + timedelta(days=1)))
        return clock.from_datetime(start) // QUARTER, clock.from_datetime(end) // QUARTER


def total(parts: Iterable[Totals]) -> Totals:
    return Totals(*map(sum, zip(*parts, strict=True)))


def recorded_days(zone: tzinfo) -> tuple[date, date] | None:
    """The first and the last day with any usage."""
    [(first, last)] = sql.fetch("SELECT MIN(start), MAX(start) FROM feed_usage_bucket WHERE span = 1")
    if first is None:
        return None
    first, last = (clock.to_datetime(quarter * QUARTER).astimezone(zone).date() for quarter in (first, last))
    return first, last


def by_day(period: Period) -> dict[date, Totals]:
    days = period.days
    rows = sql.fetch(
        f"WITH days (n, since, until) AS (VALUES {', '.join(['(?, ?, ?)'] * len(days))})"
        f" SELECT n, {_SUMS} FROM days CROSS JOIN feed_usage_bucket"
        " WHERE span = 1 AND start >= since AND start < until GROUP BY n",
        [value for n, day in enumerate(days) for value in (n, *period.quarters(day, day))],
    )
    return dict.fromkeys(days, Totals()) | {days[n]: _totals(sums) for n, *sums in rows}


def by_project_and_model(period: Period) -> dict[tuple[str, str], Totals]:
    rows = _summed(period, "feed_usage_bucket", "project, model", _SUMS)
    return {(project, model): _totals(sums) for project, model, *sums in rows}


def by_day_project_and_model(period: Period) -> Iterator[tuple[date, str, str, Totals]]:
    for day in period.days:
        for (project, model), totals in sorted(by_project_and_model(Period(day, day, period.zone)).items()):
            yield day, project, model, totals


def dearest_sessions(period: Period, limit: int) -> list[tuple[Session | None, Totals]]:
    """What each used within the period. None stands for a session that has been deleted."""
    order = f"ORDER BY SUM(cost) DESC, SUM(output) DESC, session_key LIMIT {limit:d}"
    rows = _summed(period, "feed_session_bucket", "session_key", _SUMS, order)
    sessions = Session.objects.in_bulk([key for key, *_ in rows], field_name="key")
    return [(sessions.get(key), _totals(sums)) for key, *sums in rows]


def by_tool(period: Period) -> list[ToolUse]:
    """The most used first."""
    rows = _summed(period, "feed_tool_bucket", "tool_name, band", "SUM(calls), SUM(failures), SUM(total_ms)")
    bands = defaultdict(list)
    for name, *numbers in sorted(rows):
        bands[name].append(_Band(*map(int, numbers)))
    tools = [
        ToolUse(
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
    """The mean of the band that holds it."""
    timed = [band for band in histogram if band.number != UNTIMED]
    remaining = sum(band.calls for band in timed) * percent
    for band in timed:
        remaining -= band.calls * 100
        if remaining <= 0:
            return round(band.total_ms / band.calls)
    return None


def _totals(sums: Iterable[Any]) -> Totals:
    return Totals(*map(int, sums))  # PostgreSQL sums to decimals


def _summed(period: Period, table: str, keys: str, sums: str, order: str = "") -> list[Any]:
    runs = _cover(*period.quarters(period.first, period.last), SPANS)
    if not runs:  # a day that the zone skipped
        return []
    return sql.fetch(
        f"WITH runs (size, since, until) AS (VALUES {', '.join(['(?, ?, ?)'] * len(runs))})"
        f" SELECT {keys}, {sums} FROM runs CROSS JOIN {table}"
        f" WHERE span = size AND start >= since AND start < until GROUP BY {keys} {order}",
        [value for run in runs for value in run],
    )


def _cover(start: int, end: int, spans: Sequence[int]) -> list[tuple[int, int, int]]:
    """Span, start and end of the runs of buckets that fill a time, with the largest that fit."""
    if start >= end:
        return []
    *smaller, span = spans
    first, last = start + -start % span, end - end % span
    if first >= last:
        return _cover(start, end, smaller)
    return [*_cover(start, first, smaller), (span, first, last), *_cover(last, end, smaller)]
