"""Finds calls, prompts and messages, newest first."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from feed.domain import clock
from feed.domain.query import MatchPlace, Query
from feed.store import sql
from feed.store.models import Item
from feed.store.read.queries import snapshot
from feed.store.search.scope import LATEST, SearchScope

_CURSOR = re.compile(r"(-?[0-9]{1,18})\.([0-9]{1,18})")


class BadCursor(ValueError):
    pass


@dataclass(frozen=True, slots=True)
class Results:
    items: list[Item]  # each with its session loaded
    next: str | None


class Hit(NamedTuple):
    at: int
    id: int
    session_id: int = 0


TOP = Hit(LATEST, 0)  # every hit is below it


@snapshot()  # a rebuild, as in an upgrade, gives items new ids
def find(
    query: Query,
    *,
    limit: int,
    cursor: str | None = None,
    calls_only: bool = False,
    without_sources: Collection[str] = (),
    without_tools: Collection[str] = (),
) -> Results:
    """Returns one page of matches. An empty query matches everything."""
    below = _read_cursor(cursor) if cursor else TOP
    scope = SearchScope(query, without_sources, without_tools)
    hits = newest(scope, [MatchPlace.CALL] if calls_only else list(MatchPlace), limit, below)
    page = hits[:limit]
    items = Item.objects.prefetch_related("session").in_bulk([hit.id for hit in page])
    following = f"{page[-1].at}.{page[-1].id}" if len(hits) > limit else None
    return Results([items[hit.id] for hit in page], following)


def newest(scope: SearchScope, places: Collection[MatchPlace], limit: int, below: Hit) -> list[Hit]:
    """Returns the newest hits, and more than `limit` if there are more."""

    def fetch(earliest: int, latest: int, limit_clause: str) -> Iterable[Hit]:
        if not (rows := scope.rows(places, earliest=earliest, latest=latest)):
            return []
        found = sql.fetch(
            f"SELECT i.at, i.id, i.session_id {rows.text} AND (i.at, i.id) < (?, ?)"
            f" ORDER BY {scope.match.place} DESC {limit_clause}",
            [*rows.parameters, below.at, below.id],
        )
        return map(Hit._make, found)

    hits = list(fetch(0, below.at, f"LIMIT {limit + 1:d}"))
    # The index orders by the second, and this by the instant.
    if len(hits) > limit and hits[-1].at // clock.SECOND == hits[-2].at // clock.SECOND:
        hits += fetch(hits[-1].at, hits[-1].at, "")
    return sorted(set(hits), reverse=True)


def _read_cursor(cursor: str) -> Hit:
    if not (parts := _CURSOR.fullmatch(cursor)):
        raise BadCursor("cursor must be the `next` of an earlier reply")
    return Hit(int(parts[1]), int(parts[2]))
