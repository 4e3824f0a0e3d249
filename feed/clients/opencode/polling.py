"""Finds what has changed in OpenCode's database, which has no index by time of change.

A message is read with all of its parts. The cursor holds:

- `newest`: the row number, id and time of the newest message read. Later rows are new.
- `oldest`: the row number before which history is still to be read, newest first.
- `open`: the messages that may still change, each with a stamp of how it was when it was read.
- `titled_at`: the time of the last change to a session that was read.
"""

from collections.abc import Iterator
from sqlite3 import Connection, Row
from typing import Any

from feed.clients.formats import PolledRecord, State, forget

TABLES = frozenset({"session", "message", "part"})

_DEEPEST_SUBAGENT = 20
_OVERTAKING_MS = 5_000  # two clients may commit out of order
_ROWS = "SELECT rowid, id, time_created FROM message"
# Of the innermost message in a query. A damaged row must not fail the whole query.
_IS_ANSWER = "CASE WHEN json_valid(data) THEN json_extract(data, '$.role') ELSE '' END = 'assistant'"
_IS_COMPLETE = "CASE WHEN json_valid(data) THEN json_extract(data, '$.time.completed') END IS NOT NULL"
_OTHER_ANSWERS = (
    f"FROM message other WHERE session_id = message.session_id AND id != message.id AND {_IS_ANSWER}"
)
_IS_FOLLOWED = f"EXISTS (SELECT 1 {_OTHER_ANSWERS} AND time_created >= message.time_created)"
_FOLLOWS_UNFINISHED = f"""(
    SELECT NOT ({_IS_COMPLETE}) {_OTHER_ANSWERS} AND time_created < message.time_created
    ORDER BY time_created DESC LIMIT 1
)"""
_STAMP = f"""
    time_updated + length(data) + {_IS_FOLLOWED}
    + (SELECT coalesce(sum(time_updated), 0) FROM part WHERE message_id = message.id)
"""
_MESSAGE = f"""
    SELECT id, session_id, time_created, CAST(data AS BLOB) AS data, {_STAMP} AS stamp,
        {_IS_COMPLETE} AS is_complete,
        {_IS_FOLLOWED} AS is_followed, {_FOLLOWS_UNFINISHED} AS follows_unfinished
    FROM message WHERE id = ?
"""
_PARTS = "SELECT id, time_created, CAST(data AS BLOB) AS data FROM part WHERE message_id = ? ORDER BY id"
_SESSIONS = "SELECT id, parent_id, directory, title, time_created, time_updated FROM session"


def changes(database: Connection, cursor: State) -> Iterator[PolledRecord]:
    """Yields what is happening now before history."""
    cursor = {**cursor} if cursor else _start(database)
    yield PolledRecord({**cursor})
    for message_id, stamp in cursor["open"].items():
        now = database.execute(f"SELECT {_STAMP} FROM message WHERE id = ?", (message_id,)).fetchone()
        if now is None or now[0] != stamp:
            yield _message(database, cursor, message_id)
    for row in database.execute(f"{_ROWS} WHERE rowid > ? ORDER BY rowid", (_newest_row(database, cursor),)):
        cursor["newest"] = list(row)
        yield _message(database, cursor, row["id"])
    yield from _titles(database, cursor)
    for row in database.execute(f"{_ROWS} WHERE rowid < ? ORDER BY rowid DESC", (cursor["oldest"],)):
        cursor["oldest"] = row["rowid"]
        yield _message(database, cursor, row["id"])


def _start(database: Connection) -> State:
    newest: list[Any] = list(
        database.execute(f"{_ROWS} ORDER BY rowid DESC LIMIT 1").fetchone() or (0, "", 0)
    )
    return {"newest": newest, "oldest": newest[0] + 1, "open": {}, "titled_at": newest[2]}


def _newest_row(database: Connection, cursor: State) -> int:
    """Finds where new messages begin. After an undo or a deletion, they take the numbers of old ones."""
    number, message_id, created_at = cursor["newest"]
    if same := database.execute(f"{_ROWS} WHERE id = ? AND rowid = ?", (message_id, number)).fetchone():
        return int(same["rowid"])
    older = f"{_ROWS} WHERE time_updated < ? ORDER BY rowid DESC LIMIT 1"
    row = database.execute(older, (created_at - _OVERTAKING_MS,)).fetchone()
    return row["rowid"] if row else 0


def _titles(database: Connection, cursor: State) -> Iterator[PolledRecord]:
    """Yields the sessions that have changed, since a title may do so with no message."""
    since = f"{_SESSIONS} WHERE time_updated > ? AND parent_id IS NULL ORDER BY time_updated"
    for row in database.execute(since, (cursor["titled_at"],)):
        cursor["titled_at"] = row["time_updated"]
        yield PolledRecord({**cursor}, {"session": dict(row)})


def _message(database: Connection, cursor: State, message_id: str) -> PolledRecord:
    """Reads a message, and notes in the cursor whether it is still open."""
    cursor["open"] = forget(cursor["open"], message_id)
    message = database.execute(_MESSAGE, (message_id,)).fetchone()
    if message is None or not (sessions := _ancestry(database, message["session_id"])):
        return PolledRecord({**cursor})
    # A client that was killed leaves its answer incomplete for good.
    if not (message["is_complete"] or message["is_followed"]):
        cursor["open"][message_id] = message["stamp"]
    parts = [dict(part) for part in database.execute(_PARTS, (message_id,))]
    record: dict[str, Any] = {
        "session": dict(sessions[-1]),
        "own_session": dict(sessions[0]),
        "message": dict(message),
        "parts": parts,
    }
    return PolledRecord({**cursor}, record, sum(len(row["data"]) for row in (message, *parts)))


def _ancestry(database: Connection, session_id: str) -> list[Row]:
    """Lists a session and those above it. A subagent has a session of its own."""
    found: list[Row] = []
    while session_id and len(found) < _DEEPEST_SUBAGENT:
        if not (row := database.execute(f"{_SESSIONS} WHERE id = ?", (session_id,)).fetchone()):
            break
        found.append(row)
        session_id = row["parent_id"]
    return found
