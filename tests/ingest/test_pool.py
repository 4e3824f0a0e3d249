"""The second process that reads a large history."""

import asyncio
import os
import pickle
import signal
import subprocess
import sys
from contextlib import closing

import psutil
import pytest
from prometheus_client import REGISTRY

from feed.clients import call_facts, registry
from feed.domain.batch import Batch
from feed.domain.events import Channel, Event, Kind
from feed.ingest.files import pool
from feed.ingest.files.backlog import BatchQueue
from feed.ingest.files.importing import Import
from feed.ingest.files.pool import WORTH_A_PROCESS, ReadingPool
from feed.ingest.storing import StoreSink
from tests.ingest.samples import line, transcript, transcript_record
from tests.ingest.test_tailer import Collector
from tests.server import eventually

SECRET = "8f3kQ0zLw9Xv2Tn6Ybc1"


def reader_of(reading):
    return asyncio.run(reading.run(os.getpid))


def worker_of(reading):
    pid = reader_of(reading)
    assert pid != os.getpid()
    return pid


def has_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def is_running():
    return REGISTRY.get_sample_value("observatory_writer_process")


@pytest.fixture
def history(tmp_path, monkeypatch):
    """Logs of 1,001 calls, all of which the worker reads."""
    monkeypatch.setattr(pool, "WORTH_A_PROCESS", 1)
    monkeypatch.setattr("feed.domain.batch.scrub", None)  # so that this process could read no event
    (tmp_path / "long.jsonl").write_bytes(transcript("s", *(f"c{number}" for number in range(1000))))
    secret = transcript_record("t", "secret", f"curl -H 'Authorization: Bearer {SECRET}'")
    (tmp_path / "short.jsonl").write_bytes(line(secret))
    return tmp_path


def assert_whole_and_redacted(batches):
    calls = [event for batch in batches for event in batch.events if event.kind is Kind.CALL_START]
    assert sorted(call.id for call in calls) == sorted(["secret", *(f"c{number}" for number in range(1000))])
    assert SECRET not in str(calls)


def test_little_to_read_starts_no_process():
    with closing(ReadingPool()) as reading:
        reading.expect(WORTH_A_PROCESS - 1)
        assert (reader_of(reading), is_running()) == (os.getpid(), 0)


def test_the_tailer_has_a_worker_until_the_history_is_read(history):
    sink = Collector()
    sink.tail(history, until=lambda: len(sink.calls) == 1001 and not is_running())
    assert_whole_and_redacted(sink.batches)


def test_an_import_gets_its_batches_from_the_worker_and_prepared_once_that_is_ahead(history):
    reading, backlog = Import([history]), BatchQueue(StoreSink().preparation())
    with closing(ReadingPool()) as worker:
        worker.expect(reading.bytes_total)
        asyncio.run(reading.read(worker, backlog))
    batches = list(iter(backlog.get_nowait, None))
    assert_whole_and_redacted(batches)
    assert [bool(batch.prepared) for batch in batches] == [False] * 4 + [True]
    assert (reading.counts.files, reading.counts.bytes_done) == (2, reading.bytes_total)


def test_a_fault_in_preparing_a_batch_is_left_to_the_writer(monkeypatch):
    monkeypatch.setattr(call_facts, "of_call", None)
    batch = Batch.of([Event(Kind.CALL_START, "custom", Channel.API, "s", 1, id="c", tool_name="Read")])
    StoreSink().preparation()(batch)
    assert (len(batch.events), batch.prepared) == (1, {})


def test_reading_goes_on_when_the_worker_dies_and_the_log_says_so(caplog):
    with closing(ReadingPool()) as reading:
        reading.expect(WORTH_A_PROCESS)
        assert is_running()
        os.kill(worker_of(reading), signal.SIGKILL)
        assert (reader_of(reading), is_running()) == (os.getpid(), 0)
    assert "without a second process" in caplog.text


def test_the_worker_ignores_the_current_folder_and_ends_when_closed(tmp_path, monkeypatch):
    (tmp_path / "socket.py").write_text("raise SystemExit")
    monkeypatch.chdir(tmp_path)
    with closing(ReadingPool()) as reading:
        reading.expect(WORTH_A_PROCESS)
        worker = worker_of(reading)
    eventually(lambda: has_gone(worker))
    assert "PYTHONSAFEPATH" not in os.environ


def test_the_worker_ends_when_its_parent_is_killed():
    script = """if True:
        import asyncio, os, time
        from feed.ingest.files import pool
        reading = pool.ReadingPool()
        reading.expect(pool.WORTH_A_PROCESS)
        print(asyncio.run(reading.run(os.getpid)), flush=True)
        time.sleep(90)
    """
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as parent:
        worker = int(parent.stdout.readline())
        parent.kill()
    assert worker != parent.pid
    eventually(lambda: has_gone(worker))


def test_every_log_format_can_be_sent_to_the_worker():
    assert pickle.loads(pickle.dumps(registry.ALL_FORMATS)) == registry.ALL_FORMATS
