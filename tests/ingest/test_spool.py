import os
import time

from tests.ingest.samples import (
    YESTERDAY,
    YESTERDAY_ISO,
    calls,
    hook,
    line,
    new_session,
    spool_file,
    wait_for_calls,
)
from tests.server import eventually


def test_what_was_spooled_while_no_server_ran_is_stored_at_the_files_times(running):
    session = new_session()
    running.stop()
    for number in range(450):
        path = spool_file(running, f"claude-code.{999 - number}.json", line(hook(session, f"c{number}")))
        os.utime(path, (YESTERDAY + number,) * 2)
    running.start()
    eventually(lambda: not any((running.data / "spool").iterdir()))
    stored = sorted(calls(running, session), key=lambda call: call["started_at"])
    assert [call["id"] for call in stored] == [f"c{number}" for number in range(450)]
    assert stored[0]["started_at"] == YESTERDAY_ISO


def test_a_broken_file_is_counted_and_removed_and_costs_no_other(running, unreadable):
    session = new_session()
    paths = [
        spool_file(running, "claude-code.1.json", b'{"session_id": '),
        spool_file(running, "claude-code.2.json", b""),
        spool_file(running, "vim.3.json", b"{}"),
        spool_file(running, "claude-code.4.json", line(hook(session, "a"))),
    ]
    wait_for_calls(running, session, "a")
    eventually(lambda: not any(path.exists() for path in paths))
    assert unreadable("the claude-code spool")[0] == 2
    assert "'vim'" in unreadable("the spool")[2]


def test_a_draft_is_left_alone_until_its_hook_must_have_died(running):
    session = new_session()
    fresh = spool_file(running, "claude-code.5.tmp", line(hook(session, "fresh")))
    stale = spool_file(running, "claude-code.6.tmp", line(hook(session, "stale")))
    os.utime(stale, (time.time() - 3600,) * 2)
    eventually(lambda: not stale.exists())
    wait_for_calls(running, session, "stale")
    assert fresh.exists()
