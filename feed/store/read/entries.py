"""The entries of the feed: items put together as texts, chains and subagents."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import orjson

from feed.domain.items import SHOWN_BETWEEN_CHAINS, ItemKind, item_key
from feed.store import sql
from feed.store.rows import AGENTS, ITEMS, AgentRow, ItemRow, in_order
from feed.store.write import bodies

_TIME_DIGITS = 19


class LanePlace(NamedTuple):
    """Where an entry stands in its lane. As text, places sort the same way."""

    at: int
    key: str

    def __str__(self) -> str:
        return f"{self.at:0{_TIME_DIGITS}d}{self.key}"

    @classmethod
    def parse(cls, text: str) -> Self:
        at = int(text[:_TIME_DIGITS])
        if abs(at) >= 2**63 or "\0" in text:
            raise ValueError(f"{text!r} is out of range")
        return cls(at, text[_TIME_DIGITS:])


@dataclass(slots=True)
class Lane:
    """One agent's entries from `floor` up to, but without, `ceiling`. None is the lane's own end."""

    session_id: int
    agent_id: str = ""
    loaded: bool = False
    entries: list["Entry"] = field(default_factory=list)
    floor: LanePlace | None = None
    ceiling: LanePlace | None = None


class Member(NamedTuple):
    """What a chain's header needs of a call."""

    id: int
    tool_name: str
    status: str
    duration_ms: int | None
    at: int
    ended_at: int | None
    output: int | None
    settled: bool


@dataclass(slots=True)
class Text:
    item: ItemRow
    text: str


@dataclass(slots=True)
class Chain:
    item: ItemRow  # its first call
    calls: Sequence[Member]
    rows: Sequence[ItemRow]  # the calls to draw: all of them, the changed ones, or none


@dataclass(slots=True)
class Subagent:
    agent: AgentRow
    lane: Lane
    spawning_call: ItemRow | None = None


@dataclass(slots=True)
class Spawn:
    item: ItemRow
    subagents: list[Subagent]


Entry = Text | Chain | Spawn | Subagent


def place_of(entry: Entry) -> LanePlace:
    if isinstance(entry, Subagent):
        return LanePlace(entry.agent.started_at or 0, f"~{entry.agent.key}")
    return LanePlace(entry.item.at, entry.item.key)


def subagent(agent: AgentRow, spawning_call: ItemRow | None = None) -> Subagent:
    return Subagent(agent, Lane(agent.session_id, agent.key), spawning_call)


def assemble(items: Collection[ItemRow], more_chains: Iterable[int] = ()) -> list[Text | Spawn | Chain]:
    """Lists the entries that hold these items, in order. A chain's rows are its calls among them."""
    said = [item for item in items if item.kind in SHOWN_BETWEEN_CHAINS]
    texts = bodies.read((item.session_id, item.output) for item in said)
    entries: list[Text | Spawn | Chain] = []
    entries += [Text(item, texts.get((item.session_id, item.output), "")) for item in said]
    entries += [_spawn(item) for item in items if item.spawns]

    rows: dict[int, list[ItemRow]] = {chain: [] for chain in more_chains}
    for item in sorted(items, key=in_order):
        if item.chain is not None:
            rows.setdefault(item.chain, []).append(item)
    members = members_of(rows)
    entries += [Chain(head, members[head.id], rows[head.id]) for head in ITEMS.where_in("id IN", members)]
    return sorted(entries, key=place_of)


def fill(chains: Collection[Chain]) -> None:
    """Gives each chain the rows of all its calls."""
    rows = {row.id: row for chain in chains for row in chain.rows}
    missing = [call.id for chain in chains for call in chain.calls if call.id not in rows]
    rows |= {row.id: row for row in ITEMS.where_in("id IN", missing)}
    for chain in chains:
        chain.rows = sorted((rows[call.id] for call in chain.calls if call.id in rows), key=in_order)


def find_call(session_id: int, call_id: str) -> ItemRow | None:
    found = ITEMS.where("session_id = ? AND key = ?", session_id, item_key(ItemKind.CALL, call_id))
    return found[0] if found else None


def spawning_call(agent: AgentRow) -> ItemRow | None:
    """Finds the call that started a subagent. None if it stands by itself in the main lane."""
    call = find_call(agent.session_id, agent.spawned_by) if agent.spawned_by else None
    return call if call and call.spawns and call.agent_id != agent.key else None


def members_of(chain_ids: Iterable[int]) -> dict[int, list[Member]]:
    calls = sql.json_rows(", ".join(f"member.{name}" for name in Member._fields))
    # No index has `chain`, so this walks the lane from the chain's first call to the next chain's.
    rows = sql.fetch_in(
        f"SELECT head.id, (SELECT {calls} FROM feed_item member"
        " WHERE member.session_id = head.session_id AND member.agent_id = head.agent_id"
        " AND member.chain = head.id AND member.at >= head.at AND member.at <= COALESCE(("
        "   SELECT later.at FROM feed_item later"
        "   WHERE later.session_id = head.session_id AND later.agent_id = head.agent_id"
        "   AND later.at > head.at AND later.chain <> head.id ORDER BY later.at LIMIT 1"
        " ), 9223372036854775807)) FROM feed_item head WHERE head.chain = head.id AND head.id IN",
        (),
        chain_ids,
    )
    return {chain: list(map(Member._make, orjson.loads(members))) for chain, members in rows}


def _spawn(call: ItemRow) -> Spawn:
    agents = AGENTS.where(
        "session_id = ? AND spawned_by = ? AND key <> ?", call.session_id, call.client_id, call.agent_id
    )
    return Spawn(call, sorted((subagent(agent, call) for agent in agents), key=place_of))
