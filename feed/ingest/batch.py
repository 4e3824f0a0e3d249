"""What the readers hand on, and to whom."""

from dataclasses import dataclass, field
from typing import Protocol

from feed.domain import clock
from feed.domain.events import Channel, Event
from feed.domain.intake import History, Position, Unreadable
from feed.domain.redaction import redact, scrub
from feed.domain.text import clean

_CAUSE_CHARACTERS = 300


@dataclass
class Batch:
    """Events, and the bookkeeping that must be kept if and only if they are."""

    # A larger batch is cheaper for each event, but a live event may have to wait for one.
    max_events: int = 450
    max_bytes: int = 2 * 1024 * 1024

    events: list[Event] = field(default_factory=list)
    bytes_read: int = 0
    heard: dict[tuple[str, Channel], int] = field(default_factory=dict)
    unreadable: list[Unreadable] = field(default_factory=list)
    fresh_starts: list[str] = field(default_factory=list)  # files read from the top
    positions: list[Position] = field(default_factory=list)
    gone: list[str] = field(default_factory=list)  # files whose positions are no longer needed
    history: History | None = None
    scrubbed: int = 0  # the first so many events

    @property
    def is_full(self) -> bool:
        rows = len(self.events) + len(self.unreadable) + len(self.positions)
        return rows >= self.max_events or self.bytes_read >= self.max_bytes

    def scrub(self, first: int | None = None) -> None:
        """Redacts all events, or the `first` so many, each once. Readers call it in their own thread."""
        due = slice(self.scrubbed, first)
        self.events[due] = done = [scrub(event) for event in self.events[due]]
        self.scrubbed += len(done)

    def hear(self, source: str, channel: Channel, at: int) -> None:
        self.heard[source, channel] = max(at, self.heard.get((source, channel), 0))

    def reject(self, place: str, source: str, cause: str, line: int | None = None, count: int = 1) -> None:
        self.unreadable.append(Unreadable(place, source, presentable(cause), clock.now(), line, count))


def presentable(cause: str) -> str:
    """A cause may quote the record, so it is treated like recorded text."""
    return redact(clean(cause))[:_CAUSE_CHARACTERS]


class Sink(Protocol):
    """Where the spool drainer and the log tailer send what they read."""

    async def deliver(self, batch: Batch) -> None:
        """Returns once the batch is safe, however long that takes."""

    async def versions(self) -> dict[str, str]:
        """`Position.version` by path, for every position delivered so far."""

    async def position(self, path: str) -> Position:
        """The position last delivered for this file, or else its start."""
