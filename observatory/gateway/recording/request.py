"""Finds the session that a request continues, and records what is new in it."""

from dataclasses import dataclass, field
from typing import Any

from feed.clients.unmarked_results import status_of
from feed.domain import clock
from feed.domain.events import Channel, Event, Kind, Status
from feed.domain.text import clean
from feed.store.bookkeeping import gateway_links
from feed.store.bookkeeping.gateway_links import LinkedReply
from feed.store.write import writer
from observatory.gateway import wire
from observatory.gateway.increments import Api, StreamedCall
from observatory.gateway.recording import injected
from observatory.gateway.recording.caller import Caller
from observatory.gateway.recording.history import Message, digest, messages_of
from observatory.gateway.transcript import Transcript

SOURCE = "gateway"
_RETRY_WINDOW = 10 * clock.MINUTE
_REPLIES_SEARCHED = 20


@dataclass(slots=True)
class Place:
    """Where in which session an exchange belongs."""

    caller: Caller
    session_id: str
    last_at: int
    fingerprint: str = ""  # of the conversation so far
    retry_key: str = ""
    conversation_key: str = ""  # where the upstream keeps the conversation
    calls: dict[str, str] = field(default_factory=dict)  # the feed's id for each id that awaits a result

    def event(self, kind: Kind, at: int = 0, **fields: Any) -> Event:
        """Makes an event later than the one before, since time alone orders the feed."""
        self.last_at = max(self.last_at + 1, at)
        if thread := self.caller.thread:
            fields |= {"agent_id": thread.agent_id, "turn_id": thread.turn_id}
        return Event(
            kind, SOURCE, Channel.API, self.session_id, self.last_at, person=self.caller.person, **fields
        )

    def words(self, kind: Kind, text: str, words_id: str, at: int = 0) -> list[Event]:
        # Equal words are one item only within one turn, so each has a turn of its own.
        return [self.event(kind, at, id=words_id, turn_id=words_id, text=text)] if text.strip() else []

    def feed_id(self, call: StreamedCall, taken: set[str], salt: str) -> str:
        """Returns the call's id, with a suffix if the session has it: some upstreams keep counting from 0."""
        call_id = clean(call.id)
        if not call_id or call_id in taken or self._has_earlier_call(call_id):
            call_id = f"{call_id}~{digest(salt, len(taken))[:8]}"
        taken.add(call_id)
        return call_id

    def _has_earlier_call(self, call_id: str) -> bool:
        if self.caller.shares_session:  # the client's log may have reported this very call first
            return self.caller.find([digest("call", call_id)]) is not None
        return gateway_links.has_call(self.session_id, call_id)


def call_fields(call: StreamedCall) -> dict[str, Any]:
    arguments = wire.parse(call.arguments or "{}")
    return {
        "tool_name": call.name,
        "input": arguments if isinstance(arguments, dict) else {"input": call.arguments},
    }


def record_request(api: Api, request: wire.Json, caller: Caller, transcript: Transcript) -> Place:
    messages = messages_of(api, request)
    place = Place(caller, caller.named_session or transcript.id, transcript.started_at)
    if caller.thread and caller.thread.aside:
        return place
    link = _stored_upstream(request, place)
    prints = [link.fingerprint if link else ""]
    for message in messages:
        prints.append(message.fingerprint(prints[-1]))
    place.fingerprint = prints[-1]
    place.retry_key = digest("retry", prints[-1])

    known, replied = _last_reply(messages, prints, caller)
    link = replied or link
    failed = caller.find([place.retry_key], link.session_key if link else "")
    if failed and place.last_at - failed.at < _RETRY_WINDOW:
        link, known, replied = failed, len(messages), None
    if link:
        place.session_id, place.calls = link.session_key, dict(link.calls)
    elif caller.shares_session:
        known = _latest_prompt(messages, caller)  # a resumed or compacted history is in the logs already

    events = _facts(place, messages, transcript.model)
    if replied and not messages[known - 1].calls:
        # They went back as text, so no result will name them.
        events += [
            place.event(Kind.CALL_END, id=call_id, status=Status.UNKNOWN) for call_id in place.calls.values()
        ]
    events += _news(place, messages[known:], prints[known + 1 :])
    if not any(event.kind is Kind.CALL_END for event in events):
        # A repeated prompt is stored once, so it cannot tell that the model is at work again.
        events.append(place.event(Kind.TURN_START, id=transcript.id))
    writer.record(events)
    return place


def _facts(place: Place, messages: list[Message], model: str) -> list[Event]:
    contents = (message.fields.get("content") for message in messages if message.role == "user")
    folders = map(injected.working_folder, contents)
    events = [place.event(Kind.SESSION, model=model, cwd=next(filter(None, folders), ""))]
    if place.caller.agent_id:
        events.append(place.event(Kind.AGENT, background=True))
    return events


def _latest_prompt(messages: list[Message], caller: Caller) -> int:
    """Finds the position of the prompt that awaits an answer. Past the end if there is none."""
    for position, message in reversed(list(enumerate(messages))):
        if message.role != "user" or message.text.startswith(injected.SUMMARY):
            break
        if _prompt(caller, message):
            return position
    return len(messages)


def _stored_upstream(request: wire.Json, place: Place) -> LinkedReply | None:
    """Finds the reply that a request follows when the upstream, not the request, holds the history."""
    keys = []
    if previous := request.get("previous_response_id"):
        keys.append(digest("response", previous))
    if conversation := request.get("conversation"):
        place.conversation_key = digest("conversation", wire.as_object(conversation).get("id", conversation))
        keys.append(place.conversation_key)
    return place.caller.find(keys)


def _last_reply(messages: list[Message], prints: list[str], caller: Caller) -> tuple[int, LinkedReply | None]:
    """Finds the latest message that came through the gateway: how many end with it, and its link."""
    ends = [end for end, message in enumerate(messages, 1) if message.role == "assistant"]
    for end in reversed(ends[-_REPLIES_SEARCHED:]):
        keys = [prints[end], *messages[end - 1].marks(bool(caller.named_session))]
        if link := caller.find(keys):
            return end, link
    return 0, None


def _news(place: Place, messages: list[Message], prints: list[str]) -> list[Event]:
    events: list[Event] = []
    # Calls made elsewhere, so only their results are recorded, with no duration.
    unseen: dict[str, StreamedCall] = {}
    taken: set[str] = set()
    for message, fingerprint in zip(messages, prints, strict=True):
        if message.role == "user":
            events += place.words(Kind.PROMPT, _prompt(place.caller, message), fingerprint)
            continue
        if message.role == "assistant":
            events += place.words(Kind.MESSAGE, message.text, fingerprint)
            unseen |= {call.id: call for call in message.calls}
            continue
        result: dict[str, Any] = {
            "status": status_of(message.text, message.fields),
            "output": message.text,
            "presumed": place.caller.shares_session,  # the client itself knows better
        }
        if call := unseen.pop(message.call_id, None):
            call_id = f"{clean(call.id)}~{fingerprint[:8]}" if clean(call.id) in taken else clean(call.id)
            taken.add(call_id)
            events.append(place.event(Kind.CALL_END, id=call_id, **call_fields(call), **result))
        elif message.call_id in place.calls:
            events.append(place.event(Kind.CALL_END, id=place.calls[message.call_id], **result))
    return events


def _prompt(caller: Caller, message: Message) -> str:
    if caller.agent_id:  # a subagent's task is the input of the call that spawned it
        return ""
    is_codex = bool(caller.thread and caller.thread.turn_id)
    return injected.without_context(message.fields.get("content"), any_tag=is_codex)
