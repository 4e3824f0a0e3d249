"""Turns a query into SQL that selects the matching rows of the index `f`, with their items `i`."""

from collections.abc import Collection, Iterable, Iterator

from django.db.models import Q, QuerySet

from feed.domain.query import Filters, MatchPlace, Phrase, Query
from feed.store.models import Session
from feed.store.read import catalogue
from feed.store.search import matching
from feed.store.search.index import ID_MASK, KINDS_IN, place, tag
from feed.store.search.matching import Condition, Groups, Term

LATEST = 1 << 62

# Up to this many sessions are named to the index. More are common enough to pick out of its answers.
_MOST_SESSION_TAGS = 100


class SearchScope:
    """What one query matches. `without_tools` are the ends of tools' names, which clients prefix."""

    def __init__(
        self, query: Query, without_sources: Collection[str] = (), without_tools: Collection[str] = ()
    ) -> None:
        self.query = query
        self.places = _places(query)
        self._required = [[Term(text=phrase)] for phrase in query.phrases] + _item_filters(
            query.wanted, query.status_phrases
        )
        self._conditions = [Condition("i.tool_name NOT LIKE ?", [f"%{name}"]) for name in without_tools]
        self.is_empty = query.wordless

        # A session's project or source can change, so the index does not hold them.
        self.sessions: QuerySet[Session] = Session.objects.all()
        if wanted := list(_session_filters(query.wanted)):
            self.sessions = self.sessions.filter(*wanted)
            self._keep_to(_ids(self.sessions))
        if unwanted := [*_session_filters(query.excluded), *(Q(source=name) for name in without_sources)]:
            self.sessions = self.sessions.exclude(_any(unwanted))
            if ids := _ids(Session.objects.filter(_any(unwanted))):
                self._conditions.append(Condition(f"i.session_id NOT IN ({','.join(map(str, ids))})"))
        self.match = matching.of(
            self._required, [term for group in _item_filters(query.excluded) for term in group]
        )

    def _keep_to(self, session_ids: list[int]) -> None:
        if not session_ids:
            self.is_empty = True
        elif len(session_ids) > _MOST_SESSION_TAGS:
            self._conditions.append(Condition(f"i.session_id IN ({','.join(map(str, session_ids))})"))
        else:
            self._required.append(in_sessions(session_ids))

    def rows(
        self, places: Iterable[MatchPlace], *, earliest: int = 0, latest: int = LATEST, also: Groups = ()
    ) -> Condition | None:
        """Returns the FROM and WHERE clauses for matches in `places`. None if there can be none."""
        chosen = [where for where in places if where in self.places and where in KINDS_IN]
        if self.is_empty or not chosen:
            return None
        if len(chosen) < len(KINDS_IN) or not (self._required or also):
            also = [*also, [Term(tag("kind", kind)) for where in chosen for kind in KINDS_IN[where]]]
        conditions = [
            self.match.condition(also),
            Condition(f"i.id = {self.match.item_id}"),
            *self._conditions,
        ]
        if (after := self.query.after) is not None:
            conditions.append(Condition("i.at >= ?", [after]))
            earliest = max(earliest, after)
        if (before := self.query.before) is not None:
            conditions.append(Condition("i.at < ?", [before]))
            latest = min(latest, before)
        conditions.append(
            Condition(f"{self.match.place} BETWEEN ? AND ?", [place(earliest), place(latest, ID_MASK)])
        )
        where = matching.combine("AND", conditions)
        # CROSS JOIN holds SQLite to this order of tables, in which it stops at a limit.
        return Condition(f"FROM feed_search f CROSS JOIN feed_item i WHERE {where.text}", where.parameters)


def in_sessions(session_ids: Iterable[int]) -> list[Term]:
    return [Term(tag("session", str(session_id))) for session_id in session_ids]


def _places(query: Query) -> set[MatchPlace]:
    wanted = query.wanted
    places = set(wanted.place or MatchPlace) - set(query.excluded.place)
    if wanted.tool or wanted.file or (wanted.status and not query.status_phrases):
        return places & {MatchPlace.CALL}
    return places - {MatchPlace.TITLE} if wanted.status or not query.phrases else places


def _item_filters(filters: Filters, status_phrases: Iterable[Phrase] = ()) -> list[list[Term]]:
    groups = [
        [Term(tag("tool", name)) for name in filters.tool],
        [Term(tag("status", name)) for name in filters.status] + [Term(text=text) for text in status_phrases],
        [Term(files=file.path, file_tag=file.name and tag("file", file.name)) for file in filters.file],
    ]
    return [group for group in groups if group]


def _session_filters(filters: Filters) -> Iterator[Q]:
    for column in ("project", "person", "machine"):
        if names := getattr(filters, column):
            yield catalogue.named(column, names)
    if filters.source:
        yield _any(Q(source__istartswith=name) for name in filters.source)
    if filters.session:
        exact = Session.objects.filter(key__in=filters.session).values_list("key", flat=True)
        yield _any(Q(key=key) if key in exact else Q(key__startswith=key) for key in filters.session)


def _ids(sessions: QuerySet[Session]) -> list[int]:
    return list(sessions.values_list("id", flat=True))


def _any(conditions: Iterable[Q]) -> Q:
    return Q(*conditions, _connector=Q.OR)
