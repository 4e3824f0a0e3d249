"""Which session a gateway reply belongs to, kept so that a conversation survives a restart."""

import json
from collections.abc import Iterable
from typing import NamedTuple

from feed.domain import clock
from feed.domain.items import ItemKind, item_key
from feed.store import sql
from feed.store.models import GatewayLink, Item

KEPT_FOR = 30 * clock.DAY

_UPSERT = (
    "INSERT INTO feed_gatewaylink (key, session_key, at, fingerprint, calls) VALUES (?, ?, ?, ?, ?) "
    "ON CONFLICT (key, session_key) DO UPDATE "
    "SET at = excluded.at, fingerprint = excluded.fingerprint, calls = excluded.calls"
)
_EXPIRE = "DELETE FROM feed_gatewaylink WHERE id IN (SELECT id FROM feed_gatewaylink WHERE at < ? LIMIT 100)"


class LinkedReply(NamedTuple):
    session_key: str
    at: int
    fingerprint: str  # of the conversation with this reply
    calls: dict[str, str]  # the feed's id for each call id that the client was given


def find(keys: Iterable[str], session_key: str = "") -> LinkedReply | None:
    """Finds the latest link under the first key that has one, in any session unless one is named."""
    links = GatewayLink.objects.filter(session_key=session_key) if session_key else GatewayLink.objects.all()
    for key in keys:
        if row := links.filter(key=key).order_by("-at").first():
            return LinkedReply(row.session_key, row.at, row.fingerprint, json.loads(row.calls))
    return None


def save(keys: Iterable[str], link: LinkedReply) -> None:
    values = (link.session_key, link.at, link.fingerprint, json.dumps(link.calls))
    sql.execute_many(_UPSERT, [(key, *values) for key in keys])
    sql.execute(_EXPIRE, (link.at - KEPT_FOR,))


def forget(key: str, session_key: str) -> None:
    GatewayLink.objects.filter(key=key, session_key=session_key).delete()


def has_call(session_key: str, call_id: str) -> bool:
    return Item.objects.filter(session__key=session_key, key=item_key(ItemKind.CALL, call_id)).exists()
