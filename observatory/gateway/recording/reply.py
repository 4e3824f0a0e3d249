"""Records a reply, and leaves the links by which the next request finds its session."""

from dataclasses import replace

from feed.domain.events import Event, Kind, Status
from feed.domain.text import clean
from feed.store.bookkeeping import gateway_links
from feed.store.bookkeeping.gateway_links import LinkedReply
from feed.store.write import writer
from observatory.gateway.increments import CUT_REASONS, StreamedCall
from observatory.gateway.recording.history import Message, digest
from observatory.gateway.recording.request import Place, call_fields
from observatory.gateway.transcript import Transcript

_CUT_NOTICES = {
    "length": "The reply was cut off at the token limit.",
    "content_filter": "The reply was cut off by a content filter.",
}


def record_reply(place: Place, transcript: Transcript, ended_at: int) -> None:
    place = replace(place)  # the transaction may run again
    if place.caller.thread and place.caller.thread.aside:
        writer.record(_usage(place, transcript, ended_at, background=True))
        return
    feed_ids: dict[StreamedCall, str] = {}
    taken: set[str] = set()
    events: list[Event] = []
    for position, segment in enumerate(transcript.segments):
        if segment.call:
            feed_ids[segment.call] = place.feed_id(segment.call, taken, transcript.id)
            # A client runs calls once the reply is over, so the time before that is the model's.
            events.append(_call_event(place, transcript, segment.call, feed_ids[segment.call], ended_at))
        else:
            text = "".join(segment.pieces)
            events += place.words(Kind.MESSAGE, text, digest(place.fingerprint, position, text), segment.at)
    writer.record(events + _usage(place, transcript, ended_at) + _ending(place, transcript, ended_at))
    _leave_links(place, transcript, feed_ids)


def _usage(place: Place, transcript: Transcript, at: int, background: bool = False) -> list[Event]:
    if not transcript.tokens:
        return []
    usage_id = transcript.id
    # The client's logs count the response under the id that it was given, so that one counts it once.
    if place.caller.thread and transcript.response_id:
        is_repeated = place.caller.find([digest("response", transcript.response_id)])
        usage_id = transcript.id if is_repeated else transcript.response_id
    counts = {"id": usage_id, "tokens": transcript.tokens, "model": transcript.model}
    # Presumed, since older logs have counts and no response ids.
    return [
        place.event(Kind.USAGE, at, presumed=place.caller.shares_session, background=background, **counts)
    ]


def _call_event(place: Place, transcript: Transcript, call: StreamedCall, feed_id: str, at: int) -> Event:
    fields = {"id": feed_id, **call_fields(call)}
    if why := transcript.dropped.get(call):
        return place.event(Kind.CALL_END, at, status=Status.DENIED, note=f"dropped: {why}", **fields)
    if call.cut or call not in transcript.forwarded or transcript.error or transcript.abandoned:
        note = "the reply was cut off"
        return place.event(Kind.CALL_END, at, status=Status.INTERRUPTED, presumed=True, note=note, **fields)
    return place.event(Kind.CALL_START, at, note=f"choice {call.choice}" if call.choice else "", **fields)


def _ending(place: Place, transcript: Transcript, at: int) -> list[Event]:
    if transcript.abandoned and place.caller.shares_session:  # the client's own records say why it left
        return [place.event(Kind.TURN_END, at, id=transcript.id)]
    if transcript.abandoned:
        return [place.event(Kind.INTERRUPT, at, id=transcript.id, text="The client disconnected.")]
    if transcript.error:
        return [place.event(Kind.TURN_ERROR, at, id=transcript.id, text=str(transcript.error))]
    events = [
        place.event(Kind.NOTICE, at, id=f"{transcript.id}-{reason}", text=_CUT_NOTICES[reason])
        for reason in CUT_REASONS
        if reason in transcript.reasons.values()
    ]
    if all(call.cut for call in transcript.forwarded) and not transcript.calls_built_in:
        events.append(place.event(Kind.TURN_END, at, id=transcript.id))
    return events


def _leave_links(place: Place, transcript: Transcript, feed_ids: dict[StreamedCall, str]) -> None:
    [retry_key] = place.caller.own([place.retry_key])
    if transcript.error or transcript.abandoned:
        gateway_links.save([retry_key], LinkedReply(place.session_id, place.last_at, place.fingerprint, {}))
    else:
        gateway_links.forget(retry_key, place.session_id)
    for choice in {segment.choice for segment in transcript.segments}:
        calls = [call for call in transcript.forwarded if call.choice == choice]
        message = Message("assistant", "".join(transcript.content[choice]), calls)
        fingerprint = message.fingerprint(place.fingerprint)
        keys = [fingerprint, *message.marks(session_is_named=True)]
        if calls and message.text:  # a client of obsidian-xml sends back the text alone
            keys.append(Message("assistant", message.text).fingerprint(place.fingerprint))
        if transcript.response_id:
            keys.append(digest("response", transcript.response_id))
        if place.caller.shares_session:
            keys += [digest("call", clean(call.id)) for call in calls]
        if place.conversation_key:
            keys.append(place.conversation_key)
        awaited = {call.id: feed_ids[call] for call in calls}
        gateway_links.save(
            place.caller.own(keys), LinkedReply(place.session_id, place.last_at, fingerprint, awaited)
        )
