"""Windows onto a session's lanes. What one costs depends on its size, not on the session's."""

from collections import deque
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from feed.domain.items import SHOWN_BETWEEN_CHAINS, ItemKind, item_key
from feed.domain.lanes import LONGEST_CHAIN
from feed.store import sql
from feed.store.read import entries
from feed.store.read.entries import Chain, Entry, Lane, LanePlace, Spawn, Subagent, place_of
from feed.store.rows import AGENTS, ITEMS, ItemRow

PAGE = 120  # items; more than a chain holds, so that paging always gets past one
GLIMPSE = 12  # items at the end of a lane that is one of many

# Beyond this many subagents in one window, the browser asks for each lane as it comes into view.
_SUBAGENTS_LOADED = 8
_DEEPEST_NESTING = 12  # with those above, as deep as templates can nest within Python's recursion limit

_SHOWN = ", ".join(sorted(f"'{kind}'" for kind in SHOWN_BETWEEN_CHAINS | {ItemKind.CALL}))
_IN_LANE = f"session_id = ? AND agent_id = ? AND kind IN ({_SHOWN})"
_WITHOUT_A_SPAWNING_CALL = (
    "session_id = ? AND started_at IS NOT NULL AND NOT EXISTS (SELECT 1 FROM feed_item spawn"
    " WHERE spawn.session_id = feed_agent.session_id AND spawn.key = ? || feed_agent.spawned_by"
    " AND spawn.spawns AND spawn.agent_id <> feed_agent.key)"
)

Trail = Mapping[str, LanePlace]  # for each agent on the way to an item, the entry that leads there


def earlier(session_id: int, agent_id: str, before: LanePlace | None = None, size: int = PAGE) -> Lane:
    """Reads the last entries before a place, or at the lane's end."""
    lane = _read_back(Lane(session_id, agent_id, ceiling=before), size)
    return _complete(lane, {}, unfolded=LONGEST_CHAIN if size == PAGE and not agent_id else GLIMPSE)


def later(session_id: int, agent_id: str, start: LanePlace | None = None, size: int = PAGE) -> Lane:
    """Reads the first entries from a place on, or from the lane's beginning."""
    lane = _read_on(Lane(session_id, agent_id, floor=start), size)
    return _complete(lane, {}, unfolded=GLIMPSE if agent_id else LONGEST_CHAIN)


def around(item: ItemRow) -> Lane:
    """Reads the main lane near an item, with every subagent and chain on the way to it opened."""
    trail = _trail_to(item)
    lane = Lane(item.session_id)
    return _complete(_read_around(lane, trail[""]) if "" in trail else _read_back(lane, PAGE), trail)


def whole_chain(chain_id: int) -> Chain | None:
    chains = [entry for entry in entries.assemble([], [chain_id]) if isinstance(entry, Chain)]
    entries.fill(chains)
    return chains[0] if chains else None


def _trail_to(item: ItemRow) -> Trail:
    trail: dict[str, LanePlace] = {}
    step: ItemRow | None = item
    while step and step.agent_id not in trail and len(trail) < _DEEPEST_NESTING:
        head = next(iter(ITEMS.where("id = ?", step.chain)), step)
        trail[step.agent_id] = LanePlace(head.at, head.key)
        agents = AGENTS.where("session_id = ? AND key = ?", step.session_id, step.agent_id)
        step = entries.spawning_call(agents[0]) if agents else None
        if agents and not step:
            trail[""] = place_of(entries.subagent(agents[0]))
    return trail


def _complete(top: Lane, trail: Trail, unfolded: int = LONGEST_CHAIN) -> Lane:
    """Loads the subagents' lanes, the latest first, and the rows of the chains that start open."""
    open_chains = []
    lanes = deque([top])
    allowance = _SUBAGENTS_LOADED
    while lanes:
        lane = lanes.popleft()
        for entry in reversed(lane.entries):
            if isinstance(entry, Chain):
                if _starts_open(entry, unfolded if lane is top else 1) or _is_on(trail, entry):
                    open_chains.append(entry)
                else:
                    entry.rows = ()
            for nested in _lanes_in(entry):
                if nested.agent_id in trail:
                    lanes.append(_read_around(nested, trail[nested.agent_id]))
                elif allowance:
                    allowance -= 1
                    lanes.append(_read_back(nested, GLIMPSE))
    entries.fill(open_chains)
    return top


def _starts_open(chain: Chain, unfolded: int) -> bool:
    is_running = any(call.ended_at is None for call in chain.calls)
    return len(chain.calls) <= max(unfolded, GLIMPSE if is_running else 0)


def _is_on(trail: Trail, chain: Chain) -> bool:
    return trail.get(chain.item.agent_id) == place_of(chain)


def _lanes_in(entry: Entry) -> list[Lane]:
    if isinstance(entry, Spawn):
        return [subagent.lane for subagent in entry.subagents]
    return [entry.lane] if isinstance(entry, Subagent) else []


def _read_around(lane: Lane, place: LanePlace) -> Lane:
    before = _read_back(Lane(lane.session_id, lane.agent_id, ceiling=place), GLIMPSE)
    lane.floor = place
    _read_on(lane, GLIMPSE if lane.agent_id else PAGE)
    lane.floor, lane.entries = before.floor, before.entries + lane.entries
    return lane


def _read_back(lane: Lane, size: int) -> Lane:
    items = _items(lane, size, backwards=True)
    found = entries.assemble(items)
    if found and len(items) == size:
        first = place_of(found[0])
        lane.floor = first if _items(replace(lane, ceiling=first), 1, backwards=True) else None
    strays = _strays(lane, size + 1, backwards=True)
    if len(strays) > size:
        lane.floor = place_of(strays[size - 1])
    return _holding(lane, [*found, *strays])


def _read_on(lane: Lane, size: int) -> Lane:
    items = _items(lane, size + LONGEST_CHAIN, backwards=False)
    # The window ends where an entry begins, never inside a chain.
    if beyond := next((item for item in items[size:] if item.position <= 1), None):
        lane.ceiling = LanePlace(beyond.at, beyond.key)
        items = items[: items.index(beyond)]
    strays = _strays(lane, size + 1, backwards=False)
    if len(strays) > size:
        lane.ceiling = place_of(strays[size])
    return _holding(lane, [*entries.assemble(items), *strays])


def _holding(lane: Lane, found: list[Entry]) -> Lane:
    lane.loaded = True
    lane.entries = [
        entry
        for entry in sorted(found, key=place_of)
        if (lane.floor is None or place_of(entry) >= lane.floor)
        and (lane.ceiling is None or place_of(entry) < lane.ceiling)
    ]
    return lane


def _items(lane: Lane, limit: int, backwards: bool) -> list[ItemRow]:
    clauses, values = _within(lane, "at", "key", limit, backwards)
    return ITEMS.where(_IN_LANE + clauses, lane.session_id, lane.agent_id, *values)


def _strays(lane: Lane, limit: int, backwards: bool) -> list[Subagent]:
    """Lists the subagents whose spawning call is not known. They stand in the main lane, where they began."""
    if lane.agent_id:
        return []
    # By code point, as an item's key sorts, whatever the database's locale.
    key = "('~' || key) COLLATE \"C\"" if sql.is_postgres() else "'~' || key"
    clauses, values = _within(lane, "started_at", key, limit, backwards)
    call_prefix = item_key(ItemKind.CALL, "")
    agents = AGENTS.where(_WITHOUT_A_SPAWNING_CALL + clauses, lane.session_id, call_prefix, *values)
    return [entries.subagent(agent) for agent in agents]


def _within(lane: Lane, at: str, key: str, limit: int, backwards: bool) -> tuple[str, list[Any]]:
    """Writes the end of a query for the rows between a floor and a ceiling, by the columns of their place."""
    clauses = ""
    values: list[Any] = []
    if lane.floor:
        clauses += f" AND {at} >= ? AND ({at} > ? OR {key} >= ?)"
        values += [lane.floor.at, *lane.floor]
    if lane.ceiling:
        clauses += f" AND {at} <= ? AND ({at} < ? OR {key} < ?)"
        values += [lane.ceiling.at, *lane.ceiling]
    direction = "DESC" if backwards else "ASC"
    return f"{clauses} ORDER BY {at} {direction}, {key} {direction} LIMIT {limit}", values
