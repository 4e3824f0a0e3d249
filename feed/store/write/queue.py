"""The one way to write: a queue, and a thread that commits whatever waits in it together."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar, overload

from django.db import connection

from feed.domain.batch import Batch
from feed.domain.intake import Unreadable
from feed.store import database_file
from feed.store.write.group_commit import Job, StoreUnavailable, commit
from feed.store.write.wakeups import Wakeups

__all__ = ["GROUP_SIZE", "StoreUnavailable", "WriteQueue", "writes"]

logger = logging.getLogger(__name__)

GROUP_SIZE = 1_000  # events; a larger transaction would keep live ones waiting
MOST_WAITING = 50_000  # events; past this, new work is refused
_IDLE_SECONDS = 1
_CROWD = 3  # jobs
_PATIENCE_SECONDS_A_JOB = 0.0015
_MOST_PATIENCE_SECONDS = 0.03

Result = TypeVar("Result")


def _weight(job: Job) -> int:
    return 1 + (len(job.events) if isinstance(job, Batch) else 0)


class WriteQueue:
    def __init__(self) -> None:
        self._problem = ""
        self.depth = 0  # of what waits or is being written
        self._waiting: deque[tuple[Job, Future[Any]]] = deque()
        self._changed = threading.Condition()
        self._thread: threading.Thread | None = None
        self._closing = False
        self._expected = 0  # jobs; the writer is not woken for fewer
        self._wakeups = Wakeups()

    @property
    def problem(self) -> str:
        """Why writes fail. Empty again once one succeeds."""
        return database_file.absence() or self._problem

    @overload
    def submit(self, job: Batch) -> Future[list[Unreadable]]: ...
    @overload
    def submit(self, job: Callable[[], Result]) -> Future[Result]: ...
    def submit(self, job: Job) -> Future[Any]:
        """Queues a batch to store, or a function to run in a write transaction, perhaps more than once.

        After the commit, the future has what the function returned, or a note on each event set aside.
        """
        done: Future[Any] = Future()
        # Once queued it is written, whether or not anyone still waits for it.
        done.set_running_or_notify_cancel()
        with self._changed:
            if self.depth >= MOST_WAITING:
                done.set_exception(StoreUnavailable(f"more than {MOST_WAITING:,} events wait to be stored"))
                return done
            self._waiting.append((job, done))
            self.depth += _weight(job)
            if self._thread is None:
                self._thread = threading.Thread(target=self._run, name="writer", daemon=True)
                self._thread.start()
            if len(self._waiting) >= self._expected:
                self._changed.notify()
        return done

    async def store(self, batch: Batch) -> list[Unreadable]:
        """Submits a batch and awaits its commit."""
        return await self._wakeups.result_of(self.submit(batch))

    def close(self) -> None:
        """Writes what waits and stops the thread. A later `submit` starts it again."""
        with self._changed:
            thread = self._thread
            self._closing = thread is not None
            self._changed.notify()
        if thread:
            thread.join()

    def _note_problem(self, problem: str) -> None:
        if problem != self._problem:
            self._problem = problem
            logger.warning(f"Cannot store: {problem}" if problem else "Storing works again")

    def _run(self) -> None:
        used_at = time.monotonic()
        while group := self._next_group():
            was_idle = time.monotonic() > used_at + _IDLE_SECONDS
            if was_idle and connection.connection and not connection.is_usable():
                connection.close()  # the database restarted, or dropped an idle connection
            outcomes = commit([job for job, _ in group])
            used_at = time.monotonic()
            with self._changed:
                if all(isinstance(outcome, StoreUnavailable) for outcome in outcomes):
                    # Those behind fail with it, or each would wait out a lock again.
                    outcomes += [StoreUnavailable(*outcomes[-1].args) for _ in self._waiting]
                    group += self._waiting
                    self._waiting.clear()
                self.depth -= sum(_weight(job) for job, _ in group)
                senders = len(group) + len(self._waiting)
            for (_, done), outcome in zip(group, outcomes, strict=True):
                self._report(done, outcome)
            self._wakeups.send()
            if senders >= _CROWD:
                self._wait_for_crowd(senders)
        connection.close()

    def _wait_for_crowd(self, jobs: int) -> None:
        """Waits a moment for a crowd of senders to come back.

        To write while their requests are being read costs more CPU: the threads pass the GIL at every query.
        """
        patience = min(jobs * _PATIENCE_SECONDS_A_JOB, _MOST_PATIENCE_SECONDS)
        with self._changed:
            self._expected = jobs
            self._changed.wait_for(lambda: len(self._waiting) >= jobs, patience)
            self._expected = 0

    def _next_group(self) -> list[tuple[Job, Future[Any]]]:
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._closing)
            group = []
            weight = 0
            while self._waiting and weight < GROUP_SIZE:
                group.append(self._waiting.popleft())
                weight += _weight(group[-1][0])
            if not group:
                self._thread, self._closing = None, False
            return group

    def _report(self, done: Future[Any], outcome: object) -> None:
        if not isinstance(outcome, Exception):
            self._note_problem("")
            done.set_result(outcome)
            return
        if isinstance(outcome, StoreUnavailable):
            self._note_problem(str(outcome))
        else:
            logger.error("A write failed", exc_info=outcome)
        done.set_exception(outcome)


writes = WriteQueue()
