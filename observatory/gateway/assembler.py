"""Puts one choice's tool calls together from fragments, however the upstream labels them."""

from dataclasses import dataclass, field

from observatory.gateway import wire
from observatory.gateway.increments import (
    CallAhead,
    CallDelta,
    CallEnd,
    CallStart,
    Delta,
    Increment,
    StreamedCall,
)


@dataclass(frozen=True, slots=True)
class Fragment:
    index: int | str | None = None
    id: str = ""
    name: str = ""
    arguments: str = ""
    custom: bool = False
    fields: wire.Json = field(default_factory=dict)
    bare: bool = False  # it has no `type`, so it cannot be the head of a call


@dataclass(slots=True)
class _Draft:
    call: StreamedCall
    index: int | str | None
    upstream_id: str
    complete: bool = False
    started: bool = False
    ended: bool = False
    unsent: str = ""
    unsent_fields: wire.Json = field(default_factory=dict)
    text_after: list[Increment] = field(default_factory=list)


class Assembler:
    """Streams the oldest open call as it comes. Calls interleaved with it wait for their turn."""

    def __init__(self, choice: int) -> None:
        self._choice = choice
        self._drafts: list[_Draft] = []
        self._ids: set[str] = set()
        self._head = 0

    @property
    def mid_call(self) -> bool:
        return any(_is_cut(draft) for draft in self._drafts[self._head :])

    def add(self, fragment: Fragment) -> list[Increment]:
        draft = self._owner(fragment)
        if draft is None:
            draft = self._open(fragment, fragment.name)
        elif draft.complete and fragment.arguments.lstrip().startswith("{"):
            if not _repeats(fragment, draft):
                draft = self._open(fragment, draft.call.name)
        elif not draft.started and fragment.name != draft.call.name:
            draft.call.name += fragment.name
        draft.upstream_id = draft.upstream_id or fragment.id
        self._extend(draft, fragment.arguments)
        return self._note_fields(draft, fragment.fields) + self._advance()

    def in_order(self, delta: Delta) -> list[Increment]:
        """Holds text back behind a call that is still unsent, such as one whose arguments may yet come."""
        for draft in reversed(self._drafts[self._head :]):
            if delta.text and draft.call.name and (draft.text_after or not draft.started):
                draft.text_after.append(delta)
                return []
        return [delta]

    def settle(self, fragment: Fragment, cut: bool) -> list[Increment]:
        """Takes a call's final form, which may hold arguments that never came as fragments."""
        draft = self._owner(fragment) or self._open(fragment, fragment.name)
        if fragment.arguments.startswith(draft.call.arguments):
            self._extend(draft, fragment.arguments[len(draft.call.arguments) :])
        draft.call.cut = cut and not draft.complete
        draft.complete = True
        return self._note_fields(draft, fragment.fields) + self._advance()

    def close(self, cut: bool) -> list[Increment]:
        for draft in self._drafts[self._head :]:
            draft.call.cut = cut and not draft.complete
            draft.complete = True
        return self._advance()

    def _owner(self, fragment: Fragment) -> _Draft | None:
        """Finds the call that a fragment continues. None where it begins one."""
        latest_first = self._drafts[::-1]
        placed = [draft for draft in latest_first if fragment.index in (None, draft.index)]
        if fragment.id:
            candidates = placed if fragment.name else placed + latest_first
            same_id = [draft for draft in candidates if draft.upstream_id == fragment.id]
            # An id that is late, or new in every fragment, begins nothing.
            placed = same_id or [draft for draft in placed[:1] if _takes_new_id(draft, fragment)]
        elif not fragment.name and not placed:
            placed = [draft for draft in latest_first[:1] if fragment.arguments and not draft.complete]
        if not placed:
            return None
        draft = placed[0]
        if not fragment.name or draft.call.name in ("", fragment.name):
            return draft
        rest_of_name = fragment.bare and not (fragment.id or fragment.arguments or draft.call.arguments)
        return draft if rest_of_name else None

    def _open(self, fragment: Fragment, name: str) -> _Draft:
        call = StreamedCall(self._choice, name=name, custom=fragment.custom)
        draft = _Draft(call, fragment.index, fragment.id)
        self._drafts.append(draft)
        return draft

    def _extend(self, draft: _Draft, arguments: str) -> None:
        if draft.complete or not (draft.call.arguments or draft.call.custom or arguments.strip()):
            return
        draft.call.arguments += arguments
        draft.unsent += arguments
        if not draft.call.custom and draft.call.name and draft.call.arguments.rstrip().endswith("}"):
            draft.complete = isinstance(wire.parse(draft.call.arguments), dict)

    def _note_fields(self, draft: _Draft, fields: wire.Json) -> list[Increment]:
        # Clients join repeated strings, so a field goes out only when it is news.
        news = {name: value for name, value in fields.items() if draft.call.fields.get(name) != value}
        draft.call.fields.update(news)
        if draft.ended:
            return [CallDelta(draft.call, "", news)] if news else []
        draft.unsent_fields.update(news)
        return []

    def _advance(self) -> list[Increment]:
        increments: list[Increment] = []
        while self._head < len(self._drafts):
            draft = self._drafts[self._head]
            call = draft.call
            if not (draft.complete or (call.name and call.arguments)):
                return [*increments, CallAhead(self._choice)]
            if call.name or call.arguments:
                increments += self._send(draft)
            if not draft.complete:
                break
            self._head += 1
        return increments

    def _send(self, draft: _Draft) -> list[Increment]:
        call = draft.call
        increments: list[Increment] = []
        if draft.complete and not (call.custom or call.cut) and call.arguments in ("", "null"):
            call.arguments = draft.unsent = "{}"
        if not draft.complete and "null".startswith(call.arguments):
            return [CallAhead(self._choice)]
        if not draft.started:
            usable = draft.upstream_id and draft.upstream_id not in self._ids
            call.id = draft.upstream_id if usable else wire.new_id("call_")
            self._ids.add(call.id)
            increments.append(CallStart(call, draft.unsent_fields))
            draft.started, draft.unsent_fields = True, {}
        if draft.unsent or draft.unsent_fields:
            increments.append(CallDelta(call, draft.unsent, draft.unsent_fields))
            draft.unsent, draft.unsent_fields = "", {}
        if draft.complete:
            increments += [CallEnd(call), *draft.text_after]
            draft.ended = True
        return increments


def _takes_new_id(draft: _Draft, fragment: Fragment) -> bool:
    if draft.complete:
        return False
    return not fragment.name or not (draft.upstream_id or draft.call.name)


def _repeats(fragment: Fragment, draft: _Draft) -> bool:
    """Recognises a finished call that the upstream sends once more, whole."""
    same_id = bool(fragment.id) and fragment.id == draft.upstream_id
    return same_id and wire.canonical(fragment.arguments) == wire.canonical(draft.call.arguments)


def _is_cut(draft: _Draft) -> bool:
    call = draft.call
    return not (draft.complete or call.custom) and call.arguments.lstrip().startswith("{")
