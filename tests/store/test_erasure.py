"""SQLite only: these read its files."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from django.db import connection

from feed.domain.query import parse
from feed.store import erasure, search, sql
from feed.store.models import Session
from feed.store.queue import writes
from tests.store.test_retention import erase, record_session


@pytest.fixture(autouse=True)
def database(transactional_db):
    yield
    writes.close()


def stored_bytes():
    path = Path(connection.settings_dict["NAME"])
    return b"".join(file.read_bytes() for file in path.parent.glob(f"{path.name}*") if "shm" not in file.name)


@pytest.mark.parametrize(("calls", "size"), [(1, 5), (20, 40), (30, 1500)], ids=["tiny", "small", "large"])
def test_nothing_of_a_deleted_session_stays_in_the_files(calls, size):
    for n in range(8):
        record_session(f"kept{n}", n * 100, calls, size=size)
        record_session("gone", n * 100 + 50, calls + n, word="zebrafinch", size=size // 5)
    assert b"zebrafinch" in stored_bytes()
    erasure.delete("gone")
    erase()
    assert b"zebrafinch" not in stored_bytes()
    assert not erasure.is_pending()
    assert len(search.find(parse("cart"), limit=1000).items) == 8 * (calls + 1)


def test_erasing_waits_for_a_reader_and_is_not_forgotten():
    record_session("gone", word="zebrafinch")
    sql.execute("PRAGMA busy_timeout = 10")
    with closing(sqlite3.connect(connection.settings_dict["NAME"])) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM feed_session").fetchall()
        erasure.delete("gone")
        erase()
        assert erasure.is_pending()
        assert not Session.objects.exists()
    erase()
    connection.close()
    assert b"zebrafinch" not in stored_bytes()
