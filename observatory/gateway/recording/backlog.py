"""Keeps recording out of the way of a first token.

The writer's thread competes with the event loop for the interpreter, and an agent with quick tools sends
its next request just as its last reply is to be recorded. So writes wait, in order, until a model has
begun to answer or a moment has passed.
"""

import asyncio
from collections.abc import Callable

_LONGEST_WAIT_SECONDS = 0.05


class Backlog:
    def __init__(self) -> None:
        self._waiting: list[Callable[[], None]] = []
        self._timer: asyncio.TimerHandle | None = None
        self._empty = asyncio.Event()
        self._empty.set()

    def add(self, submit: Callable[[], None]) -> None:
        self._waiting.append(submit)
        self._empty.clear()
        self._timer = self._timer or asyncio.get_running_loop().call_later(_LONGEST_WAIT_SECONDS, self.flush)

    def flush(self) -> None:
        if self._timer:
            self._timer.cancel()
        waiting, self._waiting, self._timer = self._waiting, [], None
        self._empty.set()
        for submit in waiting:
            submit()

    async def flushed(self) -> None:
        await self._empty.wait()


backlog = Backlog()
