import asyncio
import threading

import pytest
from django.db import OperationalError

from feed.domain.batch import Batch
from feed.store.models import Session
from feed.store.write import queue, writer
from feed.store.write.queue import StoreUnavailable, WriteQueue
from tests.events import prompt

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def writes():
    writes = WriteQueue()
    yield writes
    writes.close()


def hold(writes):
    """Keeps the writer busy until the returned event is set."""
    busy, release = threading.Event(), threading.Event()
    writes.submit(lambda: (busy.set(), release.wait(30)))
    busy.wait(30)
    return release


def raising(error, event):
    def fail():
        writer.record([event])
        raise error

    return fail


def stored():
    return sorted(Session.objects.values_list("key", flat=True))


def test_one_jobs_fault_does_not_cost_those_committed_with_it(writes):
    release = hold(writes)
    writes.submit(Batch.of([prompt(0, session_id="before")]))
    bad = writes.submit(raising(KeyError("slip"), prompt(0, session_id="bad")))
    writes.submit(Batch.of([prompt(0, session_id="after")]))
    release.set()
    writes.close()
    assert isinstance(bad.exception(), KeyError)
    assert stored() == ["after", "before"]


def test_a_lone_job_is_written_though_the_crowd_before_it_does_not_come_back(writes):
    release = hold(writes)
    crowd = [writes.submit(Batch.of([prompt(0, session_id=key)])) for key in "abcd"]
    release.set()
    crowd[-1].result(30)
    writes.submit(Batch.of([prompt(0, session_id="lone")])).result(30)
    assert stored() == ["a", "b", "c", "d", "lone"]


def test_a_database_fault_is_named_until_a_write_succeeds(writes):
    failed = writes.submit(raising(OperationalError("database or disk is full"), prompt(0)))
    assert isinstance(failed.exception(30), StoreUnavailable)
    assert (writes.problem, stored()) == ("database or disk is full", [])
    writes.submit(Batch.of([prompt(0)])).result(30)
    assert (writes.problem, stored()) == ("", ["s1"])


def test_a_full_queue_refuses_new_work_and_keeps_what_it_has(writes, monkeypatch):
    monkeypatch.setattr(queue, "MOST_WAITING", 2)
    release = hold(writes)
    writes.submit(Batch.of([prompt(0)]))
    refused = writes.submit(Batch.of([prompt(0, session_id="late")]))
    release.set()
    writes.close()
    assert isinstance(refused.exception(), StoreUnavailable)
    assert stored() == ["s1"]


def test_jobs_behind_an_outage_fail_with_it_rather_than_wait_again(writes):
    busy, release = threading.Event(), threading.Event()

    def wait_for_a_lock():
        busy.set()
        release.wait(30)
        raise OperationalError("database is locked")

    writes.submit(wait_for_a_lock)
    busy.wait(30)
    behind = writes.submit(Batch.of([prompt(0)]))
    release.set()
    assert str(behind.exception(30)) == "database is locked"
    assert (writes.depth, stored()) == (0, [])


def test_those_who_await_one_commit_all_get_their_results_though_one_has_given_up(writes):
    async def store_three():
        release = hold(writes)
        batches = [Batch.of([prompt(0, session_id=key)]) for key in "abc"]
        impatient, *others = [asyncio.create_task(writes.store(batch)) for batch in batches]
        await asyncio.sleep(0)  # each is now queued
        impatient.cancel()
        release.set()
        return await asyncio.wait_for(asyncio.gather(*others), 30)

    assert asyncio.run(store_three()) == [[], []]
    assert stored() == ["a", "b", "c"]


def test_a_refusal_is_raised_to_one_who_awaits_it(writes, monkeypatch):
    monkeypatch.setattr(queue, "MOST_WAITING", 0)
    with pytest.raises(StoreUnavailable, match="wait to be stored"):
        asyncio.run(writes.store(Batch()))
