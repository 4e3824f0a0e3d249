"""Keeps the latest reading of each plan limit."""

from collections.abc import Iterable
from typing import NamedTuple

from feed.domain import clock
from feed.domain.events import Event
from feed.domain.plan_limits import FRESH_FOR, LimitWindow, windows_in
from feed.domain.state import believed
from feed.store.models import PlanLimit

_LONGEST_NAME = 60


class Reading(NamedTuple):
    source: str
    name: str
    at: int
    windows: list[LimitWindow]

    @property
    def fullest(self) -> LimitWindow:
        return max(self.windows, key=lambda window: window.used_percent)

    @property
    def is_stale(self) -> bool:
        return self.at < clock.now() - FRESH_FOR


def note(events: Iterable[Event]) -> None:
    in_order = sorted(events, key=lambda event: event.at)
    latest = {(event.person, event.source, event.title[:_LONGEST_NAME]): event for event in in_order}
    for (person, source, name), event in latest.items():
        at, windows = believed(event.at, clock.now()), windows_in((event.input or {}).get("windows"))
        if (
            windows
            and not PlanLimit.objects.filter(person=person, source=source, name=name, at__gte=at).exists()
        ):
            reading = {"at": at, "windows": windows}
            PlanLimit.objects.update_or_create(reading, person=person, source=source, name=name)


def current(person: str) -> list[Reading]:
    """Returns a person's readings and this machine's own, without the windows that have reset since."""
    readings = []
    for row in PlanLimit.objects.filter(person__in=[person, ""]).order_by("source", "name"):
        reported = map(LimitWindow._make, row.windows)
        if windows := [window for window in reported if window.resets_at > clock.now()]:
            readings.append(Reading(row.source, row.name, row.at, windows))
    return readings
