"""The one writer thread. Whatever waits while it commits goes into its next transaction together."""

import asyncio
import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass

from django.db import DatabaseError, DataError, IntegrityError, InterfaceError, connection

from feed.domain.events import Event
from feed.store import sql, writer

logger = logging.getLogger(__name__)

MOST_WAITING = 50_000  # events; past this, new work is refused
_GROUP_SIZE = 1_000  # events; a larger transaction would keep live ones waiting
_IDLE_SECONDS = 1


class StoreUnavailable(Exception):
    """Nothing was stored, and trying again later may work."""


@dataclass(frozen=True, slots=True)
class _Job:
    events: Sequence[Event]
    then: Callable[[], object] | None
    done: Future[None]

    @property
    def weight(self) -> int:
        return len(self.events) + 1


class WriteQueue:
    def __init__(self) -> None:
        self.problem = ""  # why the last transaction failed, until one succeeds
        self.depth = 0
        self._jobs: deque[_Job] = deque()
        self._changed = threading.Condition()
        self._thread: threading.Thread | None = None
        self._closing = False
        self._used_at = 0.0

    def submit(self, events: Iterable[Event], then: Callable[[], object] | None = None) -> Future[None]:
        """The future resolves after the commit. `then` runs in the same transaction, and in any retry."""
        job = _Job(list(events), then, Future())
        # Once queued it is written, whether or not anyone still waits for it.
        job.done.set_running_or_notify_cancel()
        with self._changed:
            if self.depth >= MOST_WAITING:
                job.done.set_exception(
                    StoreUnavailable(f"more than {MOST_WAITING:,} events wait to be stored")
                )
                return job.done
            self._jobs.append(job)
            self.depth += job.weight
            if self._thread is None:
                self._thread = threading.Thread(target=self._run, name="writer", daemon=True)
                self._thread.start()
            self._changed.notify()
        return job.done

    async def store(self, events: Iterable[Event], then: Callable[[], object] | None = None) -> None:
        await asyncio.wrap_future(self.submit(events, then))

    def close(self) -> None:
        """Writes what waits and stops the thread. A later `submit` starts it again."""
        with self._changed:
            thread = self._thread
            self._closing = thread is not None
            self._changed.notify()
        if thread:
            thread.join()

    def _run(self) -> None:
        while group := self._next_group():
            self._write(group)
        connection.close()

    def _next_group(self) -> list[_Job]:
        with self._changed:
            self._changed.wait_for(lambda: self._jobs or self._closing)
            group: list[_Job] = []
            weight = 0
            while self._jobs and weight < _GROUP_SIZE:
                group.append(self._jobs.popleft())
                weight += group[-1].weight
            self.depth -= weight
            if not group:
                self._thread, self._closing = None, False
            return group

    def _write(self, group: list[_Job]) -> None:
        if (
            time.monotonic() > self._used_at + _IDLE_SECONDS
            and connection.connection
            and not connection.is_usable()
        ):
            connection.close()  # the database restarted, or dropped an idle connection
        self._used_at = time.monotonic()
        try:
            with sql.transaction():
                writer.record([event for job in group for event in job.events])
                for job in group:
                    if job.then:
                        job.then()
        except Exception as error:
            self._fail(group, error)
        else:
            if self.problem:
                self.problem = ""
                logger.warning("Storing works again")
            for job in group:
                job.done.set_result(None)

    def _fail(self, group: list[_Job], error: Exception) -> None:
        if isinstance(error, DatabaseError | InterfaceError) and not isinstance(
            error, DataError | IntegrityError
        ):
            connection.close()  # the next transaction reconnects
            problem = str(error).partition("\n")[0] or type(error).__name__
            if problem != self.problem:
                logger.error("Cannot store: %s", problem)
            self.problem = problem
            for job in group:
                job.done.set_exception(StoreUnavailable(problem))
        elif len(group) > 1:
            # One job's fault must not cost the others.
            for job in group:
                self._write([job])
        else:
            logger.error("A write failed", exc_info=error)
            group[0].done.set_exception(error)


writes = WriteQueue()
