"""The work that runs beside the server. A task that crashes is started again."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass

from prometheus_client import Counter

Task = Callable[[], Awaitable[None]]

# Each runs on the server's event loop until it is cancelled, so it does blocking work in a thread.
TASKS: dict[str, Task] = {
}

_FIRST_PAUSE_SECONDS = 0.5
_LONGEST_PAUSE_SECONDS = 30

_CRASHES = Counter("observatory_task_crashes", "Crashes of background tasks.", ["task"])

logger = logging.getLogger(__name__)


@dataclass
class Health:
    state: str = "running"  # or "restarting", or "finished" for a task that had nothing more to do
    crashes: int = 0
    last_error: str = ""  # the type alone: /healthz is open to all, and a message may quote a record


health: dict[str, Health] = {}


def start(tasks: Mapping[str, Task]) -> list[asyncio.Task[None]]:
    return [asyncio.create_task(_supervise(name, task), name=name) for name, task in tasks.items()]


async def _supervise(name: str, task: Task) -> None:
    status = health[name] = Health()
    pause = _FIRST_PAUSE_SECONDS
    while True:
        status.state = "running"
        started = time.monotonic()
        try:
            await task()
        except Exception as error:
            logger.exception("The background task %r crashed and will be started again", name)
            status.state = "restarting"
            status.crashes += 1
            status.last_error = type(error).__name__
            _CRASHES.labels(name).inc()
        else:
            status.state = "finished"
            return
        if time.monotonic() - started > _LONGEST_PAUSE_SECONDS:
            pause = _FIRST_PAUSE_SECONDS
        await asyncio.sleep(pause)
        pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)
