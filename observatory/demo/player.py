"""Hands the simulated agents' events to the write queue as they fall due, and holds their prompts."""

import asyncio
from collections.abc import Iterator
from itertools import chain

from feed.clients.answering import PromptAnswer
from feed.domain import clock
from feed.domain.batch import Batch
from feed.domain.events import Event
from feed.store.write.queue import writes
from observatory.answers.holding import Prompt, held_prompts
from observatory.demo import cast
from observatory.demo.actor import Actor
from observatory.demo.cast import Cue

_TICK_SECONDS = 0.1
_LARGEST_BATCH = 2_000


class Player:
    def __init__(self, start: int) -> None:
        self._next = {part: next(part) for part in cast.parts(start)}
        self._history: Iterator[list[Event]] = cast.history(start)

    def take_due(self, now: int) -> list[Event]:
        events: list[Event] = []
        while len(events) < _LARGEST_BATCH:
            part = min(self._next, key=lambda part: self._next[part].due)
            cue = self._next[part]
            if cue.due > now:
                break
            if cue.event:
                events.append(cue.event)
            self._next[part] = next(part)
        return events

    def set_scene(self) -> None:
        """Stores all that has already happened, so that the first page is full."""
        writes.submit(Batch.of(chain.from_iterable(self._history))).result()
        writes.submit(Batch.of(self.take_due(clock.now()))).result()

    async def play(self) -> None:
        held: dict[Iterator[Cue], Cue] = {}
        async with asyncio.TaskGroup() as tasks:
            while True:
                if events := self.take_due(clock.now()):
                    await asyncio.wrap_future(writes.submit(Batch.of(events)))
                for part, cue in self._next.items():
                    if cue.asking and held.get(part) is not cue:
                        held[part] = cue
                        tasks.create_task(self._hold(part, cue, *cue.asking))
                await asyncio.sleep(_TICK_SECONDS)

    async def _hold(self, part: Iterator[Cue], pause: Cue, actor: Actor, request: Event) -> None:
        """Does for a simulated agent what the waiting hook does for a real one."""

        async def deliver(answer: PromptAnswer) -> bool:
            if self._next[part] is not pause:
                return False
            actor.answer, actor.at = answer, clock.now()
            self._next[part] = next(part)
            return True

        async with held_prompts.holding(Prompt.of(request, deliver, hides_dialog=False)):
            while self._next[part] is pause:
                await asyncio.sleep(_TICK_SECONDS)
