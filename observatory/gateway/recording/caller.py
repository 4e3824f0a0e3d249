"""Who sent a request, and which session their headers name."""

from collections.abc import Mapping
from dataclasses import dataclass

from feed.domain.redaction import LONGEST_ID
from feed.domain.text import clean
from feed.store.bookkeeping import gateway_links
from feed.store.bookkeeping.gateway_links import LinkedReply
from observatory.gateway import errors, wire
from observatory.gateway.recording.history import digest


@dataclass(frozen=True, slots=True)
class ClientThread:
    """A client's own ids for a conversation. Codex sends the same ones that its logs have."""

    session_id: str
    agent_id: str  # empty for the main agent
    turn_id: str
    aside: bool  # the request is no part of the conversation, as one for a summary of it


@dataclass(frozen=True, slots=True)
class Caller:
    named_session: str  # from the request's headers, or empty
    person: str  # empty without authentication
    thread: ClientThread | None = None

    @property
    def agent_id(self) -> str:
        return self.thread.agent_id if self.thread else ""

    @property
    def shares_session(self) -> bool:
        """Whether the session is the client's own, which its logs and hooks may describe too."""
        return self.thread is not None and self.thread.session_id == self.named_session

    def find(self, keys: list[str], session_id: str = "") -> LinkedReply | None:
        return gateway_links.find(self.own(keys), session_id or self.named_session)

    def own(self, keys: list[str]) -> list[str]:
        """Makes keys the caller's own, so that two people's or agents' conversations never join."""
        return [digest(self.person, key + self.agent_id) for key in keys]


def caller_of(headers: Mapping[str, str], person: str) -> Caller:
    name = clean(headers.get("x-observatory-session", "")).strip()
    if len(name) > LONGEST_ID:
        raise errors.bad_request(f"x-observatory-session must be at most {LONGEST_ID} characters.")
    thread = _client_thread(headers)
    return Caller(name or (thread.session_id if thread else ""), person, thread)


def _client_thread(headers: Mapping[str, str]) -> ClientThread | None:
    session_id = _id(headers.get("session-id"))
    if not session_id:
        return None
    thread_id = _id(headers.get("thread-id"))
    turn = wire.as_object(wire.parse(headers.get("x-codex-turn-metadata", "")))
    return ClientThread(
        session_id,
        agent_id="" if thread_id == session_id else thread_id,
        turn_id=_id(turn.get("turn_id")),
        aside=turn.get("request_kind", "turn") != "turn",
    )


def _id(value: object) -> str:
    text = clean(wire.as_string(value)).strip()
    return text if len(text) <= LONGEST_ID else ""
