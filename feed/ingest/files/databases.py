"""Reads a client's SQLite file a slice at a time, from a cursor. It writes nothing and holds up no writer."""

import os
import sqlite3
import time
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import orjson

from feed.clients.formats import DatabaseFormat, PolledRecord, State
from feed.clients.line_counts import add_with_line_counts
from feed.domain.batch import Batch
from feed.domain.intake import Position
from feed.ingest import records

HEADER = b"SQLite format 3\0"

_CHANGES_AT_ONCE = 100
_SETTLED_AFTER_SECONDS = 2  # a commit is seen a moment after its write, and a file's time is coarse
_BUSY_SECONDS = 0.1


def last_written(path: Path | str, own: os.stat_result) -> os.stat_result:
    """Returns the status of the file or of its write-ahead log, whichever was written last."""
    stats = [own]
    with suppress(OSError):
        stats.append(Path(f"{path}-wal").stat())
    return max(stats, key=lambda stat: stat.st_mtime_ns)


def read_more(
    path: Path,
    formats: Sequence[DatabaseFormat],
    position: Position,
    batch: Batch,
    version_of: Callable[[os.stat_result], str],
) -> Position:
    """Adds what has changed to `batch`. The result has no `version` while there is more."""
    own = path.stat()
    written, inode = last_written(path, own), str(own.st_ino)
    version = version_of(written)
    if position.inode != inode or not position.format:
        position = Position(position.path, inode=inode)
        batch.fresh_starts.append(position.path)
    look_again = f"{version} unsettled"  # equals no file's version
    if abs(time.time() - written.st_mtime) < _SETTLED_AFTER_SECONDS:
        version = look_again

    # Without a write-ahead log nobody has it open, and an ordinary reader would create one.
    is_closed = not Path(f"{path}-wal").exists()
    try:
        with closing(_connect(path, is_closed)) as database:
            found = _recognise(database, formats)
            changes, is_all = (
                _changes(database, found, orjson.loads(position.state), batch) if found else ([], True)
            )
    except sqlite3.Error as error:
        if getattr(error, "sqlite_errorname", "").startswith("SQLITE_BUSY") or _was_written_since(
            path, written
        ):
            return replace(position, version=look_again)
        batch.reject(position.path, "", f"the database cannot be read: {error}")
        return Position(position.path, version)
    if is_closed and _was_written_since(path, written):  # it was read without locks, so perhaps torn
        return replace(position, version=look_again)
    if found is None:
        return Position(position.path, version)

    for change in changes:
        _add(batch, found, change, position.path)
    state = orjson.dumps(changes[-1].cursor).decode() if changes else position.state
    return replace(position, version=version if is_all else "", format=found.name, state=state)


def _was_written_since(path: Path, written: os.stat_result) -> bool:
    return last_written(path, path.stat()).st_mtime_ns != written.st_mtime_ns


def _connect(path: Path, is_closed: bool) -> sqlite3.Connection:
    address = f"{path.absolute().as_uri()}?mode=ro&immutable={is_closed:d}"
    database = sqlite3.connect(address, uri=True, timeout=_BUSY_SECONDS, isolation_level=None)
    database.row_factory = sqlite3.Row
    database.text_factory = partial(bytes.decode, errors="replace")
    database.execute("BEGIN")  # one snapshot for every query
    return database


def _recognise(database: sqlite3.Connection, formats: Sequence[DatabaseFormat]) -> DatabaseFormat | None:
    tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
    return next((each for each in formats if each.tables <= tables), None)


def _changes(
    database: sqlite3.Connection, found: DatabaseFormat, cursor: State, batch: Batch
) -> tuple[list[PolledRecord], bool]:
    """Takes a slice of the changes, and says whether that is all of them."""

    def authorise(action: int, table: str | None, *_: object) -> int:
        """Refuses the other tables, which may hold accounts and keys."""
        return (
            sqlite3.SQLITE_DENY
            if action == sqlite3.SQLITE_READ and table not in found.tables
            else sqlite3.SQLITE_OK
        )

    database.set_authorizer(authorise)
    changes = []
    for change in found.changes(database, cursor):
        changes.append(change)
        batch.bytes_read += change.size
        if batch.is_full or len(changes) == _CHANGES_AT_ONCE:
            return changes, False
    return changes, True


def _add(batch: Batch, found: DatabaseFormat, change: PolledRecord, place: str) -> None:
    try:
        if change.record is not None:
            add_with_line_counts(batch, found.read(change.record))
    except Exception as error:
        batch.reject(place, found.source, records.cause_of(error))
