"""Keeps the full-text index level with the items. Its tables are made by the second migration.

On SQLite it is a contentless FTS5 table, from which a row is taken out by giving its text again.
On PostgreSQL it is a table with a GIN index. Both are given the same words.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import orjson

from feed.clients import registry
from feed.domain import clock, words
from feed.domain.items import ItemKind
from feed.domain.query import MatchPlace
from feed.domain.tools import ToolKind
from feed.store import sql
from feed.store.rows import ITEMS, ItemChange, ItemRow
from feed.store.write import bodies

BodyReader = Callable[[int, int], str]

# Best first. A notice may be a command that the person typed, such as `! make`.
KINDS_IN = {
    MatchPlace.PROMPT: (ItemKind.PROMPT, ItemKind.NOTICE),
    MatchPlace.REPLY: (ItemKind.MESSAGE, ItemKind.TURN_ERROR),
    MatchPlace.CALL: (ItemKind.CALL,),
}
INDEXED_KINDS = tuple(kind for kinds in KINDS_IN.values() for kind in kinds)
NAMES_ITS_FILES = "§files"  # the row has a tag for each file's whole name; none of format 1 does
ID_BITS = 31
ID_MASK = (1 << ID_BITS) - 1
LONGEST_LEXEME = 200  # characters; PostgreSQL refuses one over 2 KB

_FTS5_WRITE = "INSERT INTO feed_search (feed_search, rowid, text, files, tags) VALUES (?, ?, ?, ?, ?)"
_INDEXED_AT_ONCE = 500
_LAST_SECOND = (1 << 32) - 1
_PATCHED_FILE = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)", re.MULTILINE)


class Document(NamedTuple):
    text: str
    files: str
    tags: str


def place(at: int, item_id: int = 0) -> int:
    """Returns an item's row id in the index. FTS5 is quick in row id order alone, so the time leads."""
    return min(max(at // clock.SECOND, 0), _LAST_SECOND) << ID_BITS | item_id & ID_MASK


@lru_cache(maxsize=4096)
def tag(name: str, value: str) -> str:
    """Writes a filter as one word, with a sign that no folded text holds, so that no word matches it."""
    return f"§{name}§{'§'.join(words.split(value))}"[:LONGEST_LEXEME]


def input_text(tool_input: Any) -> str:
    """Joins the values in a call's input, without JSON's keys and escapes."""
    return "\n".join(_values(tool_input))


def update(changes: Iterable[ItemChange], body: BodyReader) -> None:
    _write(_net_rows(changes), body)


def rebuild() -> None:
    """Indexes every item afresh, in one transaction."""
    with sql.transaction():
        if sql.is_postgres():
            sql.execute("DELETE FROM feed_search")
        else:
            sql.execute("INSERT INTO feed_search (feed_search) VALUES ('delete-all')")
        ids = [item_id for (item_id,) in sql.fetch("SELECT id FROM feed_item ORDER BY at, id")]
        for start in range(0, len(ids), _INDEXED_AT_ONCE):
            _add(ITEMS.where_in("id IN", ids[start : start + _INDEXED_AT_ONCE]))


def add_empty_segment() -> None:
    """Adds and takes out a row that stands for no item, on SQLite only."""
    sql.execute_many(_FTS5_WRITE, [(command, 0, "", "", tag("kind", "")) for command in (None, "delete")])


def _add(items: list[ItemRow]) -> None:
    texts = bodies.read((item.session_id, body) for item in items for body in (item.input, item.output))
    rows = [(place(item.at, item.id), True, item) for item in items if _is_indexed(item)]
    _write(rows, lambda session_id, body: texts[session_id, body])


def _write(unordered: Iterable[tuple[int, bool, ItemRow]], body: BodyReader) -> None:
    if not (rows := sorted(unordered, key=lambda row: row[:2])):
        return
    if sql.is_postgres():
        _write_postgres(rows, body)
    else:
        # In row id order, since FTS5 starts a new segment at every step back.
        sql.execute_many(
            _FTS5_WRITE,
            [(None if added else "delete", where, *_document(item, body)) for where, added, item in rows],
        )


def _net_rows(changes: Iterable[ItemChange]) -> Iterator[tuple[int, bool, ItemRow]]:
    """Yields place, whether it is added, and item. A call that starts and ends in one batch comes once."""
    net: dict[int, tuple[ItemRow | None, ItemRow | None]] = {}
    for _, old, new in changes:
        if item := old or new:
            net[item.id] = (net[item.id][0] if item.id in net else old, new)
    for old, new in net.values():
        if old and new and _indexed_fields(old) == _indexed_fields(new):
            continue
        if old and _is_indexed(old):
            yield place(old.at, old.id), False, old
        if new and _is_indexed(new):
            yield place(new.at, new.id), True, new


def _is_indexed(item: ItemRow) -> bool:
    return item.kind in INDEXED_KINDS and (item.kind != ItemKind.NOTICE or item.index_format > 1)


def _indexed_fields(item: ItemRow) -> tuple[object, ...]:
    call = (item.tool_name, item.tool_kind, item.status, _command(item))
    return item.at // clock.SECOND, item.session_id, item.input, item.output, call


def _command(item: ItemRow) -> str:
    """Returns the command, which counts among the files: some clients read with `cat` or `sed`."""
    return item.argument if item.tool_kind == ToolKind.SHELL else ""


def _document(item: ItemRow, body: BodyReader) -> Document:
    text = "" if item.output is None else body(item.session_id, item.output)
    tags = [tag("kind", item.kind), tag("session", str(item.session_id))]
    files = ""
    if item.kind == ItemKind.CALL:
        tags += tag("tool", item.tool_name), tag("does", item.tool_kind), tag("status", item.status)
        tool_input = {} if item.input is None else orjson.loads(body(item.session_id, item.input))
        values = input_text(tool_input)
        text = f"{item.tool_name}\n{values}\n{text}"
        # Not by the session's client, which may change before these words are needed to take the row out.
        # Format 1 looked for paths in the same fields whatever the tool.
        paths = registry.tool_use("", item.tool_name if item.index_format > 1 else "", tool_input).paths
        if "*** " in values:
            paths += _PATCHED_FILE.findall(values)
        files = "\n".join([*paths, _command(item)])
        if files and item.index_format > 1:
            tags += NAMES_ITS_FILES, *(tag("file", name) for name in words.file_names(files))
    return Document(words.fold(text), words.fold(files), " ".join(tags))


def _values(value: Any) -> Iterator[str]:
    pending = [value]
    while pending:
        value = pending.pop()
        if isinstance(value, str):
            yield value
        elif isinstance(value, dict):
            pending += reversed(value.values())
        elif isinstance(value, list):
            pending += reversed(value)
        elif value is not None and not isinstance(value, bool):
            yield str(value)


def _write_postgres(rows: list[tuple[int, bool, ItemRow]], body: BodyReader) -> None:
    gone = [(where,) for where, added, _ in rows if not added]
    sql.execute_many("DELETE FROM feed_search WHERE place = ?", gone)
    sql.execute_many(
        "INSERT INTO feed_search (place, item_id, lexemes, text, files)"
        " VALUES (?, ?, array_to_tsvector(string_to_array(?, ' ')), ?, ?)",
        [(where, item.id, *_postgres_columns(_document(item, body))) for where, added, item in rows if added],
    )


def _postgres_columns(document: Document) -> tuple[str, str, str]:
    """Returns lexemes, and the words to check phrases against, since a tsvector keeps too few positions."""
    text, files = words.split(document.text), words.split(document.files)
    lexemes = {word[:LONGEST_LEXEME] for word in text}.union(document.tags.split())
    return " ".join(lexemes), f" {' '.join(text)} ", f" {' '.join(files)} "
