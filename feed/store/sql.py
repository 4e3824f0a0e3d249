"""Plain SQL for the write path, where the ORM would cost more than the work. `?` is the placeholder."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from itertools import islice
from threading import local
from typing import Any

from django.db import connection
from django.db.transaction import atomic

_WRITER_LOCK = 0x0B5E_7A70  # any number, as long as every process uses the same
_MOST_VALUES = 500  # in one IN list


class _Current(local):
    """The cursor in use: finding Django's connection takes longer than a small query."""

    cursor: Any = None
    postgres = False
    is_writing = False


_current = _Current()


def is_postgres() -> bool:
    return _current.postgres if _current.cursor else connection.vendor == "postgresql"


@contextmanager
def transaction() -> Iterator[None]:
    """A write transaction. Writers take turns on both databases, so each sees all that went before."""
    if _current.is_writing:
        yield
        return
    with atomic(), one_cursor():
        if _current.postgres:
            execute("SELECT pg_advisory_xact_lock(?)", (_WRITER_LOCK,))
        _current.is_writing = True
        try:
            yield
        finally:
            _current.is_writing = False


@contextmanager
def one_cursor() -> Iterator[None]:
    """Speeds up a run of small queries."""
    if _current.cursor:
        yield
        return
    connection.ensure_connection()
    with connection.wrap_database_errors:
        _current.postgres = connection.vendor == "postgresql"
        cursor = _current.cursor = connection.connection.cursor()
        try:
            yield
        finally:
            _current.cursor = None
            cursor.close()


@lru_cache(maxsize=2048)
def _for_postgres(statement: str) -> str:
    return statement.replace("%", "%%").replace("?", "%s")


def execute(statement: str, parameters: Sequence[Any] = ()) -> None:
    if not _current.cursor:
        with one_cursor():
            execute(statement, parameters)
        return
    _current.cursor.execute(_for_postgres(statement) if _current.postgres else statement, parameters)


def execute_many(statement: str, rows: Iterable[Sequence[Any]]) -> None:
    if not _current.cursor:
        with one_cursor():
            execute_many(statement, rows)
        return
    _current.cursor.executemany(_for_postgres(statement) if _current.postgres else statement, rows)


def fetch(statement: str, parameters: Sequence[Any] = ()) -> list[Any]:
    if not _current.cursor:
        with one_cursor():
            return fetch(statement, parameters)
    execute(statement, parameters)
    rows: list[Any] = _current.cursor.fetchall()
    return rows


def fetch_in(statement: str, parameters: Sequence[Any], values: Iterable[Any]) -> list[Any]:
    """Runs a statement that ends in `IN`, for any number of values."""
    rows = []
    remaining = iter(values)
    while chunk := tuple(islice(remaining, _MOST_VALUES)):
        rows += fetch(f"{statement} ({placeholders(len(chunk))})", (*parameters, *chunk))
    return rows


def insert(statement: str, parameters: Sequence[Any]) -> int:
    """Inserts one row, inside a transaction, and returns its id."""
    if _current.postgres:
        return int(fetch(f"{statement} RETURNING id", parameters)[0][0])
    execute(statement, parameters)
    return int(_current.cursor.lastrowid)


def placeholders(count: int) -> str:
    return ",".join("?" * count)
