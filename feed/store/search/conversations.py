"""Finds the sessions that match a query, each with its best hits."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import tzinfo
from enum import StrEnum
from heapq import merge
from itertools import chain, islice
from typing import NamedTuple

from django.db.models import Func, Q
from django.db.models.functions import Length
from django.db.models.lookups import GreaterThan

from feed.domain import excerpts
from feed.domain.query import MatchPlace, Phrase, parse
from feed.store import sql
from feed.store.models import Item, Session
from feed.store.read.queries import snapshot
from feed.store.search import hits
from feed.store.search.index import INDEXED_KINDS, KINDS_IN, LONGEST_LEXEME
from feed.store.search.scope import SearchScope, in_sessions

HITS_A_SESSION = 3

_FIRST_READ = 64  # hits
_LARGEST_READ = 1_024
_RANK_OF_KIND = " ".join(f"WHEN '{kind}' THEN {rank}" for rank, kind in enumerate(INDEXED_KINDS))


class Order(StrEnum):
    BEST = "best"  # by the place of the best match, then newest first
    NEWEST = "newest"


@dataclass(frozen=True, slots=True)
class Conversation:
    session: Session
    items: list[Item]
    left_out: int  # further hits


class _Sighting(NamedTuple):
    at: int
    session_id: int


def scope_of(text: str, zone: tzinfo, *, typing: bool = False) -> SearchScope:
    """Reads a query. Where its filters find nothing they may be pasted text, and are tried as words."""
    scope = SearchScope(parse(text, zone, typing=typing))
    if not scope.query.typed_filters or _finds_anything(scope):
        return scope
    as_words = SearchScope(parse(text, zone, typing=typing, filters=False))
    if not _finds_anything(as_words):
        return scope
    filters = " ".join(scope.query.typed_filters)
    as_words.query.hints.append(f"Nothing matches with {filters} as a filter, so it was looked for as text.")
    return as_words


@snapshot()
def find(scope: SearchScope, order: Order, *, limit: int, skip: int = 0) -> list[Conversation]:
    titled = _in_titles(scope)
    sightings: Iterator[_Sighting]
    if order == Order.BEST:
        sightings = chain(titled, *(_in_items(scope, [place]) for place in KINDS_IN))
    else:
        sightings = merge(titled, _in_items(scope, list(KINDS_IN)), reverse=True)
    session_ids = list(islice(_each_once(sightings), skip, skip + limit))
    return with_hits(scope, session_ids, order, limit=HITS_A_SESSION)


@snapshot()
def with_hits(
    scope: SearchScope, session_ids: Sequence[int], order: Order, *, limit: int, skip: int = 0
) -> list[Conversation]:
    """Returns the sessions in the order given, each with a page of its hits."""
    ranked = _ranked_hits(scope, session_ids, order, skip, limit)
    items = Item.objects.in_bulk([item_id for item_id, _ in ranked])
    sessions = Session.objects.in_bulk(session_ids)
    shown, left_out = defaultdict(list), {}
    for item_id, following in ranked:
        item = items[item_id]
        shown[item.session_id].append(item)
        left_out[item.session_id] = following
    return [
        Conversation(sessions[pk], shown[pk], left_out.get(pk, 0)) for pk in session_ids if pk in sessions
    ]


def _finds_anything(scope: SearchScope) -> bool:
    return bool(hits.newest(scope, list(MatchPlace), 1, hits.TOP) or next(_in_titles(scope), None))


def _in_titles(scope: SearchScope) -> Iterator[_Sighting]:
    """Yields the sessions whose titles match, newest first. Titles change, so the index lacks them."""
    query = scope.query
    if MatchPlace.TITLE not in scope.places:
        return
    sessions = scope.sessions.filter(has_activity=True)
    if query.after is not None:
        sessions = sessions.filter(last_event_at__gte=query.after)
    if query.before is not None:
        sessions = sessions.filter(started_at__lt=query.before)
    phrases = query.title_phrases
    titles = sessions.filter(_may_hold(phrases)).values_list("started_at", "pk", "title")
    for at, pk, title in sorted(titles, reverse=True):
        if excerpts.has_all(title, phrases):
            yield _Sighting(at, pk)


def _may_hold(phrases: Sequence[Phrase]) -> Q:
    """Lets the database pass over most titles. It folds only ASCII, so it keeps any with other characters."""
    as_bytes = "CONVERT_TO(%(expressions)s, 'UTF8')" if sql.is_postgres() else "CAST(%(expressions)s AS blob)"
    is_not_ascii = GreaterThan(Length(Func("title", template=as_bytes)), Length("title"))
    longest = max((word for phrase in phrases for word in phrase.words), key=len, default="")
    return Q(title__icontains=longest[:LONGEST_LEXEME]) | Q(is_not_ascii)


def _in_items(scope: SearchScope, places: Collection[MatchPlace]) -> Iterator[_Sighting]:
    """Yields hits newest first, reading on only as they are taken."""
    below, count = hits.TOP, _FIRST_READ
    while True:
        found = hits.newest(scope, places, count, below)
        yield from (_Sighting(hit.at, hit.session_id) for hit in found[:count])
        if len(found) <= count:
            return
        below, count = found[count - 1], min(2 * count, _LARGEST_READ)


def _each_once(sightings: Iterator[_Sighting]) -> Iterator[int]:
    seen = set()
    for _, session_id in sightings:
        if session_id not in seen:
            seen.add(session_id)
            yield session_id


def _ranked_hits(
    scope: SearchScope, session_ids: Sequence[int], order: Order, skip: int, limit: int
) -> list[tuple[int, int]]:
    """Returns the ids of a page of each session's hits, each with the number that follow it."""
    if not (session_ids and (rows := scope.rows(MatchPlace, also=[in_sessions(session_ids)]))):
        return []
    by_kind = f"CASE i.kind {_RANK_OF_KIND} END, " if order == Order.BEST else ""
    return sql.fetch(
        "SELECT id, total - rank FROM ("
        " SELECT i.id, COUNT(*) OVER (PARTITION BY i.session_id) AS total,"
        f" ROW_NUMBER() OVER (PARTITION BY i.session_id ORDER BY {by_kind}i.at DESC, i.id) AS rank"
        f" {rows.text}"
        ") ranked WHERE rank > ? AND rank <= ? ORDER BY rank",
        [*rows.parameters, skip, skip + limit],
    )
