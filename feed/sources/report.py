"""Collects the events of one record, which share their origin."""

from typing import Any

from feed.domain.events import Channel, Event, Kind


class Report:
    """Each event is a microsecond after the one before, since time alone orders the feed."""

    __slots__ = ("at", "events", "shared")

    def __init__(self, source: str, channel: Channel, session_id: str, at: int, **shared: Any) -> None:
        self.at = at
        self.shared = {"source": source, "channel": channel, "session_id": session_id, **shared}
        self.events: list[Event] = []

    @property
    def agent_id(self) -> str:
        return self.shared.get("agent_id") or ""

    @property
    def turn_id(self) -> str:
        return self.shared.get("turn_id") or ""

    def add(self, kind: Kind, **fields: Any) -> None:
        """`fields` may override the shared ones, and the time."""
        self.events.append(Event(kind, **{"at": self.at, **self.shared, **fields}))
        self.at += 1
