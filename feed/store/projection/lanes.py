"""Works chains and time forward from each changed item, until the stored results are right again."""

from collections import defaultdict
from operator import attrgetter

from feed.domain import lanes
from feed.domain.lanes import CHAIN_DECIDERS, Link, Spent
from feed.store import sql
from feed.store.rows import ItemRow
from feed.store.workspace import Workspace

_PAGE = 50
_LANE = "FROM feed_item WHERE session_id = ? AND agent_id = ?"
_LAST = "ORDER BY at DESC, key DESC LIMIT 1"
_DECIDERS = ", ".join(repr(kind.value) for kind in sorted(CHAIN_DECIDERS))
_stored = attrgetter(*Link._fields, *Spent._fields)


def walk(work: Workspace) -> None:
    touched: defaultdict[str, set[int]] = defaultdict(set)
    for row in work.changed_rows():
        touched[row.agent_id].add(row.at)
    for agent_id, times in touched.items():
        pending = sorted(times, reverse=True)
        while pending:
            _walk_from(work, agent_id, pending)
    if any(_place(old) != _place(new) for _, old, new in work.changes.values()):
        _note_last_chain(work, list(touched))


def _place(item: ItemRow | None) -> tuple[int, int, str] | None:
    return (item.chain, item.at, item.agent_id) if item and item.chain else None


def _walk_from(work: Workspace, agent_id: str, pending: list[int]) -> None:
    """Starts at the earliest pending time, the last in the list, and takes off those that it passes."""
    at, key = pending[-1], ""
    link, busy_until = _carried_to(work, agent_id, at)
    while True:
        page = work.items(
            f"agent_id = ? AND (at, key) > (?, ?) ORDER BY at, key LIMIT {_PAGE}", agent_id, at, key
        )
        was_right = False
        for item in page:
            own = lanes.link(link, item.id, item.kind, item.spawns)
            spent = lanes.spend(busy_until, item)
            was_right = (*own, *spent) == _stored(item)
            if not was_right:
                work.change(item, **own._asdict(), **spent._asdict())
            busy_until = spent.busy_until
            if item.kind in CHAIN_DECIDERS:
                link = own
        if len(page) < _PAGE:
            pending.clear()
            return
        at, key = page[-1].at, page[-1].key
        while pending and pending[-1] < at:
            pending.pop()
        if was_right and page[-1].kind in CHAIN_DECIDERS and not (pending and pending[-1] == at):
            return


def _carried_to(work: Workspace, agent_id: str, at: int) -> tuple[Link, int | None]:
    parameters = (work.session.id, agent_id, at)
    before = f"SELECT kind, chain, position, busy_until {_LANE} AND at < ?"
    for kind, chain, position, busy_until in sql.fetch(f"{before} {_LAST}", parameters):
        if kind in CHAIN_DECIDERS:
            return Link(chain, position), busy_until
        deciders = sql.fetch(f"{before} AND kind IN ({_DECIDERS}) {_LAST}", parameters)
        return Link(*deciders[0][1:3]) if deciders else Link(), busy_until
    return Link(), None


def _note_last_chain(work: Workspace, agent_ids: list[str]) -> None:
    """Each lane's latest chained call is compared with the best so far, whose lane is looked at again."""
    query = f"SELECT at, key, agent_id, chain {_LANE} AND chain > 0 {_LAST}"
    lanes_to_check = {*agent_ids, work.claims.get("last_lane", "")}
    found = [row for agent_id in lanes_to_check for row in sql.fetch(query, (work.session.id, agent_id))]
    if found:
        _, _, work.claims["last_lane"], work.session.last_chain = max(found)
    else:
        work.session.last_chain = None
