"""Describes the formats of logs: files that are read record by record, and databases that are polled."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from sqlite3 import Connection
from typing import Any, NamedTuple

from feed.clients.base import Record
from feed.domain.events import Event

State = dict[str, Any]

_MOST_REMEMBERED = 100


class LogFile(NamedTuple):
    path: Path
    modified_at: int  # the time of a record that has none of its own


@dataclass(frozen=True)
class LogFormat:
    """One kind of log file.

    `read` is given the state that it returned for the record before, or {} for the first. The state is
    small, is made of JSON values and holds no recorded text, because it is saved with the file's offset.
    """

    name: str
    source: str
    recognises: Callable[[Record, Path], bool]  # true of no other format's records: `import` asks them all
    read: Callable[[State, Record, LogFile], tuple[State, list[Event]]]
    # A file that has such a record, and yet gives no event, is reported. One that was only opened has none.
    is_content: Callable[[State, Record], bool] | None = None  # every record, unless given
    # Gives the events that hold only if no record follows. It may be asked again after more were added.
    at_end: Callable[[State], list[Event]] | None = None
    names: tuple[str, ...] = ()  # of its files, where they are not JSON by their suffix


class PolledRecord(NamedTuple):
    cursor: State  # from which to go on after this change; like a log's state, it holds no recorded text
    record: Record | None = None  # None where only the cursor moves
    size: int = 0


@dataclass(frozen=True)
class DatabaseFormat:
    """One kind of SQLite file, whose rows change in place."""

    name: str
    source: str
    names: tuple[str, ...]  # of the file, where it is looked for in a folder
    tables: frozenset[str]  # a file that has them all is in this format; no other table can be read
    # Yields what has changed since a cursor, or {} for everything. It may be stopped after any change.
    changes: Callable[[Connection, State], Iterator[PolledRecord]]
    read: Callable[[Record], list[Event]]


AnyFormat = LogFormat | DatabaseFormat


def never(state: State, record: Record) -> bool:
    """Serves as `is_content` for a format whose files may rightly give no event."""
    return False


def remember(known: State, key: str, value: Any) -> State:
    """Copies part of a state with one more entry. The oldest go, since some calls never end."""
    return dict([*known.items(), (key, value)][-_MOST_REMEMBERED:])


def forget(known: State, key: str) -> State:
    return {other: value for other, value in known.items() if other != key}
