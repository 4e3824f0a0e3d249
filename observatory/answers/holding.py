"""The prompts that wait for an answer from the page, and Away.

Both live in this process alone, so that they end with it. The database only mirrors them for the pages.
"""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, Self

from channels.db import database_sync_to_async

from feed.clients.answering import PromptAnswer
from feed.domain import clock, redaction
from feed.domain.batch import Batch
from feed.domain.events import Event, Kind, Status
from feed.ingest import storing
from feed.store.read import prompts as stored_prompts
from feed.store.write.queue import StoreUnavailable
from feed.templatetags.formats import duration

_TOO_LATE = "Too late: this prompt has been answered, or handed back to its terminal."

# Gives the answer to the agent, and says whether it was taken. Raises `BadRecord` if it does not fit.
Deliver = Callable[[PromptAnswer], Awaitable[bool]]


class NotAnswered(Exception):
    """Says why an answer did not count, for the person who gave it."""


@dataclass
class Prompt:
    request: Event  # as it is stored; its id is the wait's
    deliver: Deliver
    hides_dialog: bool
    is_answered: bool = False
    answering: asyncio.Lock = field(default_factory=asyncio.Lock)

    @classmethod
    def of(cls, request: Event, deliver: Deliver, *, hides_dialog: bool) -> Self:
        stored = redaction.scrub(request)
        note = "" if _is_whole(stored.input, request.input) else stored_prompts.CUT
        return cls(stored._replace(status=Status.IN_PROGRESS, note=note), deliver, hides_dialog)


class HeldPrompts:
    """Holds prompts and takes their answers. Use it on the server's event loop only."""

    def __init__(self) -> None:
        self._held: dict[str, Prompt] = {}
        self._away_until = 0

    @property
    def away_until(self) -> int | None:
        return self._away_until if self._away_until > clock.now() else None

    def set_away(self, minutes: float) -> None:
        self._away_until = clock.now() + round(minutes * clock.MINUTE)

    @asynccontextmanager
    async def holding(self, prompt: Prompt) -> AsyncIterator[None]:
        """Offers the prompt to the pages for as long as the block runs."""
        if self._held.setdefault(prompt.request.id, prompt) is not prompt:
            raise NotAnswered("Another prompt has this id.")
        try:
            await _record(prompt.request)
            yield
        finally:
            async with prompt.answering:
                del self._held[prompt.request.id]
                if not prompt.is_answered:
                    await _record(_released(prompt.request))

    async def keeps(self, prompt: Prompt) -> bool:
        """Says whether to go on holding it: only while the pages show it, or nobody would see it."""
        if prompt.is_answered or (prompt.hides_dialog and not self.away_until):
            return False
        return await database_sync_to_async(stored_prompts.is_shown, thread_sensitive=False)(prompt.request)

    async def answer(self, session_key: str, wait_id: str, answer: PromptAnswer, by: str) -> None:
        """Gives one prompt its one answer and records that, or raises `NotAnswered`."""
        prompt = self._held.get(wait_id)
        if prompt is None or prompt.request.session_id != session_key:
            raise NotAnswered(_TOO_LATE)
        if answer.allows and prompt.request.note == stored_prompts.CUT:
            raise NotAnswered("Part of this was cut for storage, so only its terminal can allow it.")
        async with prompt.answering:
            if wait_id not in self._held or not await self.keeps(prompt):
                raise NotAnswered(_TOO_LATE)
            outcome = [_answered(prompt.request, answer, by)]
            if not answer.allows:
                outcome += await _denied_call(prompt.request)
            was_taken = await prompt.deliver(answer)
            prompt.is_answered = True
            await _record(*(outcome if was_taken else [_released(prompt.request)]))
        if not was_taken:
            raise NotAnswered("The agent did not confirm the answer. Look at its terminal.")

    async def release_left_over(self) -> None:
        """Notes that the prompts which an earlier server held are back with their terminals."""
        if left_over := await database_sync_to_async(stored_prompts.all_held, thread_sensitive=False)():
            await _record(*map(_released, left_over))


def _released(request: Event) -> Event:
    return request._replace(at=clock.now(), status=Status.UNKNOWN, note="")


def _answered(request: Event, answer: PromptAnswer, by: str) -> Event:
    now = clock.now()
    verb, status = ("allowed", Status.SUCCESS) if answer.allows else ("denied", Status.DENIED)
    verb = "answered" if answer.allows and answer.choices else verb
    note = f"{verb} {by} after {duration((now - request.at) // clock.MILLISECOND)}"
    return request._replace(kind=Kind.ANSWER, at=now, status=status, note=note)


async def _denied_call(request: Event) -> list[Event]:
    """Ends the call as denied, which Codex would log as a failure."""
    call_id = await database_sync_to_async(stored_prompts.call_id_of, thread_sensitive=False)(request)
    if call_id is None:
        return []
    return [
        request._replace(
            kind=Kind.CALL_END, at=clock.now(), id=call_id, status=Status.DENIED, input=None, note=""
        )
    ]


async def _record(*events: Event) -> None:
    # The queue logs an outage. A prompt that is not stored is not shown, and so is not kept.
    with suppress(StoreUnavailable):
        await storing.store(Batch.of(events))


def _is_whole(stored: Any, asked: Any) -> bool:
    """Says whether storing has taken nothing from an input but credentials."""
    if stored == redaction.REDACTED:
        return True
    if isinstance(asked, str):
        return bool(stored == redaction.redact(asked))
    if isinstance(asked, Mapping):
        same_keys = isinstance(stored, Mapping) and stored.keys() == asked.keys()
        return same_keys and all(_is_whole(stored[key], asked[key]) for key in asked)
    if isinstance(asked, list):
        return isinstance(stored, list) and len(stored) == len(asked) and all(map(_is_whole, stored, asked))
    return bool(stored == asked)


held_prompts = HeldPrompts()
