"""Deletes sessions, then clears what is left of them out of the database's files.

A deleted row's words stay in FTS5's older segments, and its bytes in SQLite's write-ahead log.
PostgreSQL's own vacuum reuses the space of deleted rows, so nothing is done there.
"""

from collections.abc import Callable, Iterator

from django.db.models import Max

from feed.store import search_index, sql, writer
from feed.store.models import PendingErasure
from feed.store.queue import writes

_PAGES_A_STEP = 200
_SMALL_INDEX_PAGES = 1000


def delete(session_key: str) -> None:
    """On return the session is gone from every page and query. `steps` does the rest."""

    def remove() -> None:
        writer.remove(session_key)
        if not sql.is_postgres():
            PendingErasure.objects.create()

    _write(remove)


def is_pending() -> bool:
    return PendingErasure.objects.exists()


def steps() -> Iterator[None]:
    """Does the pending work, a short step each time it is advanced, so that live events pass between.

    If a reader holds the log open, the work stays pending.
    """
    if (newest := PendingErasure.objects.aggregate(newest=Max("pk"))["newest"]) is None:
        return
    yield from _merge_index()
    if _empty_log():
        _write(PendingErasure.objects.filter(pk__lte=newest).delete)


def compact() -> None:
    """Does the pending work at once, and gives free pages back to the disk. Writers wait meanwhile."""
    for _ in steps():
        pass
    sql.execute("VACUUM")
    if not sql.is_postgres():
        _empty_log()


def _empty_log() -> bool:
    [(busy, _, _)] = sql.fetch("PRAGMA wal_checkpoint(TRUNCATE)")
    return not busy


def _merge_index() -> Iterator[None]:
    working = True

    def merge(pages: int) -> None:
        nonlocal working
        [(before,)] = sql.fetch("SELECT total_changes()")
        sql.execute("INSERT INTO feed_search (feed_search, rank) VALUES ('merge', ?)", (pages,))
        [(after,)] = sql.fetch("SELECT total_changes()")
        working = after - before >= 2

    def write_anew_if_small() -> None:
        if not sql.fetch("SELECT 1 FROM feed_search_data LIMIT 1 OFFSET ?", (_SMALL_INDEX_PAGES,)):
            search_index.rebuild()

    # FTS5 keeps its notes of deleted words when all the segments it merges are on one level.
    # A tiny segment more rules that out, except in a small index.
    _write(search_index.add_empty_segment)
    _write(lambda: merge(-_PAGES_A_STEP))  # a negative count begins a whole merge
    while working:
        yield
        _write(lambda: merge(_PAGES_A_STEP))
    _write(write_anew_if_small)


def _write(change: Callable[[], object]) -> None:
    writes.submit([], change).result()
