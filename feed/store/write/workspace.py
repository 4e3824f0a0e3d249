"""One session during one unit of work: its rows are written through here, which notes what changed."""

from collections.abc import Mapping, Sequence
from operator import attrgetter
from typing import Any

from feed.domain.call_facts import PreparedCall
from feed.domain.commands.writes import ChangeLevel
from feed.domain.events import Status
from feed.domain.items import ItemKind, item_key
from feed.domain.state import State
from feed.store import sql
from feed.store.rows import AGENTS, ITEMS, SESSIONS, AgentRow, ItemChange, ItemRow, SessionRow, with_fields
from feed.store.write.bodies import SessionBodies
from feed.store.write.claims import Claims
from feed.store.write.numbers import Numbers

# The partial index on markers is used only by a query that spells its condition the same way.
MARKERS = "NOT (kind = 'call')"
_OPEN = "NOT settled AND ended_at IS NULL"

_RECORDED = (
    *("id", "key", "dismissed_at", "cost", "priced_responses", "unpriced_responses"),
    *("input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens"),
)
_place = attrgetter("agent_id", "at", "key")


def is_open(item: ItemRow) -> bool:
    return not item.settled and item.ended_at is None


class Workspace:
    def __init__(self, session: SessionRow, numbers: Numbers, now: int) -> None:
        self.session = session
        self.revision = numbers.revision
        self.now = now
        self.bodies = SessionBodies(session.id)
        self.claims = Claims.from_json(session.claims)
        self.prepared: Mapping[str, PreparedCall] = {}  # as in `Batch`
        self.changed_items: dict[int, ItemChange] = {}
        self.agents: dict[str, AgentRow] = {}  # those touched
        # Open calls that were closed at or after this time may now have another end.
        self.recheck_from: int | None = None
        self.was_expired = session.deadline is None and session.state == State.ENDED
        self._numbers = numbers
        # Items as stored and as they are now. Most change at several steps, and are written after the last.
        self._unwritten: dict[int, tuple[ItemRow | None, ItemRow]] = {}
        self._session_before = SESSIONS.values(session)
        self._agents_before: dict[str, tuple[Any, ...]] = {}

    def items(self, condition: str, *parameters: Any) -> list[ItemRow]:
        self.write_items()
        return ITEMS.where(f"session_id = ? AND {condition}", self.session.id, *parameters)

    def items_by_key(self, keys: Sequence[str]) -> list[ItemRow]:
        if not keys:
            return []
        self.write_items()
        return ITEMS.where_in("session_id = ? AND key IN", keys, self.session.id)

    def unchanged_items(self, condition: str, *parameters: Any) -> list[ItemRow]:
        """Finds items that are not in `changed_items`, which therefore need not be written first."""
        found = ITEMS.where(f"session_id = ? AND {condition}", self.session.id, *parameters)
        return [item for item in found if item.id not in self.changed_items]

    def fetch(self, statement: str, *parameters: Any) -> list[Any]:
        """Runs a query on items, whose first parameter is the session's id."""
        self.write_items()
        return sql.fetch(statement, (self.session.id, *parameters))

    def item(self, kind: ItemKind, client_id: str) -> ItemRow | None:
        found = self.items("key = ?", item_key(kind, client_id)) if client_id else None
        return found[0] if found else None

    def add(self, **fields: Any) -> ItemRow:
        item = ItemRow(self._numbers.next_item(), self.session.id, revision=self.revision, **fields)
        self._unwritten[item.id] = None, item
        self._note(item.id, None, item)
        return item

    def change(self, item: ItemRow, **fields: Any) -> ItemRow:
        if earlier := self.changed_items.get(item.id):
            item = earlier.new or item
        if not (changes := {name: value for name, value in fields.items() if value != getattr(item, name)}):
            return item
        new = with_fields(item, changes | {"revision": self.revision})
        stored, _ = self._unwritten.get(item.id) or (item, item)
        self._unwritten[item.id] = stored, new
        self._note(item.id, item, new)
        if _place(new) != _place(item):
            self.write_items()  # so that no stored row stands where its item no longer does
        return new

    def drop(self, item: ItemRow) -> None:
        self.write_items()
        ITEMS.delete(item.id)
        self.session.reset_revision = self.revision
        self._note(item.id, item, None)

    def write_items(self) -> None:
        if not self._unwritten:
            return
        unwritten, self._unwritten = self._unwritten.values(), {}
        for stored, item in unwritten:
            if stored and stored != item:
                ITEMS.update(item.id, ITEMS.differences(stored, item))
        ITEMS.insert_numbered([item for stored, item in unwritten if not stored])

    def _note(self, item_id: int, old: ItemRow | None, new: ItemRow | None) -> None:
        for item, sign in ((old, -1), (new, 1)):
            if item and item.kind == ItemKind.CALL:
                self.claims.open_calls += sign * is_open(item)
                if item.agent_id:
                    self.agent(item.agent_id).call_count += sign
        earlier = self.changed_items.get(item_id)
        self.changed_items[item_id] = ItemChange(self.session, earlier.old if earlier else old, new)

    def _count(self, item: ItemRow, sign: int) -> None:
        """Adds an item to the session's sums, or takes it out. They are right only after `save`."""
        session = self.session
        if item.kind == ItemKind.CALL:
            session.call_count += sign
            session.failure_count += sign * (item.status == Status.FAILURE)
            session.writing_calls += sign * (item.change >= ChangeLevel.FILES)
            session.risky_calls += sign * bool(item.risk)
        if not item.agent_id:
            session.model_ms += sign * item.model_ms
            session.tool_ms += sign * item.tool_ms
            session.waiting_ms += sign * item.waiting_ms

    def changed_rows(self) -> list[ItemRow]:
        """Returns every changed item, both as it was and as it is."""
        return [row for _, old, new in self.changed_items.values() for row in (old, new) if row]

    def open_calls(self, latest: int | None = None) -> list[ItemRow]:
        """Returns the open calls: all, or those that changed, the one waited for and the `latest` others."""
        at_hand = [new for _, _, new in self.changed_items.values() if new and is_open(new)]
        if len(at_hand) == self.claims.open_calls:
            return at_hand
        if latest is None or self.claims.open_calls <= latest:
            return self.items(_OPEN)
        others = self.items(f"{_OPEN} ORDER BY id DESC LIMIT {latest}")
        others += self.items(f"{_OPEN} AND id = ?", self.session.wait_item)
        return list({call.id: call for call in others + at_hand}.values())

    def recheck(self, since: int) -> None:
        self.recheck_from = since if self.recheck_from is None else min(since, self.recheck_from)

    def agent(self, key: str) -> AgentRow:
        """Returns the subagent's row, made if need be. Changes to it are saved with the session."""
        if key not in self.agents and not self.touch_agents("key = ?", key):
            agent = self.agents[key] = AgentRow(0, self.session.id, key)
            agent.id = AGENTS.insert(agent)
            self._agents_before[key] = ()
        return self.agents[key]

    def touch_agents(self, condition: str, *parameters: Any) -> list[AgentRow]:
        found = AGENTS.where(f"session_id = ? AND {condition}", self.session.id, *parameters)
        for agent in found:
            if agent.key not in self.agents:
                self.agents[agent.key] = agent
                self._agents_before[agent.key] = AGENTS.values(agent)
        return [self.agents[agent.key] for agent in found]

    def save_agents(self) -> None:
        for key, agent in self.agents.items():
            if AGENTS.values(agent) != self._agents_before[key]:
                agent.revision = self.revision
                self._agents_before[key] = values = AGENTS.values(agent)
                AGENTS.update(agent.id, dict(zip(AGENTS.columns[3:], values[3:], strict=True)))

    def save(self) -> None:
        self.write_items()
        for _, old, new in self.changed_items.values():
            if old:
                self._count(old, -1)
            if new:
                self._count(new, 1)
        session = self.session
        session.claims = self.claims.to_json()
        if self.changed_items or self.agents or SESSIONS.values(session) != self._session_before:
            session.revision = self.revision
            before, self._session_before = self._session_before, SESSIONS.values(session)
            changed = SESSIONS.differences(before, self._session_before)
            SESSIONS.update(session.id, changed | {"revision": self.revision})
        self.changed_items = {}

    def reset(self) -> None:
        """Forgets all that events say of the session. Usage and a dismissal are records, and stay."""
        kept = {name: getattr(self.session, name) for name in _RECORDED}
        self.session = SessionRow(**kept, reset_revision=self.revision)
        self.claims = Claims(stated_usage=self.claims.stated_usage)
