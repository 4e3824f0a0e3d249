"""The writer process that a server starts while events come in a rush."""

import os
import signal
import subprocess
from itertools import count

from feed.ingest.rush import messages
from tests.server import eventually

_numbers = count()


def post_calls(server, how_many):
    call = {"type": "tool_call", "session_id": "rush", "tool_name": "Bash", "status": "success"}
    calls = [
        call | {"id": f"c{next(_numbers)}", "output": "Authorization: Bearer 8f3kQ0zLw9Xv2Tn6Ybc1"}
        for _ in range(how_many)
    ]
    assert server.http.post("/api/events", json=calls).status_code == 200
    return {call["id"] for call in calls}


def stored(server):
    calls, cursor = [], ""
    while cursor is not None:
        page = server.http.get("/api/sessions/rush/calls", params={"limit": 1000, "cursor": cursor}).json()
        calls += page["calls"]
        cursor = page["next"]
    return calls


def writer_process(server):
    found = subprocess.run(["pgrep", "-P", str(server.process.pid)], capture_output=True, text=True).stdout
    return int(found) if found else None


def has_gone(pid):
    state = subprocess.run(["ps", "-o", "state=", "-p", str(pid)], capture_output=True, text=True).stdout
    return state.strip() in ("", "Z")


def in_a_rush(server):
    """Posts until the process does the writing. Returns the ids of the calls."""
    sent = set()

    def is_writing():
        sent.update(post_calls(server, 160))
        return "observatory_writer_process 1.0" in server.http.get("/metrics").text

    eventually(is_writing)
    return sent | post_calls(server, 160)


def test_a_quiet_server_is_one_process(server):
    post_calls(server, 5)
    assert writer_process(server) is None


def test_what_the_process_stores_is_whole_redacted_and_searchable(server):
    sent = in_a_rush(server)
    calls = stored(server)
    assert {call["id"] for call in calls} == sent
    assert not any("8f3kQ0zLw9Xv2Tn6Ybc1" in call["output"] for call in calls)
    assert server.http.get("/api/search", params={"q": "bearer", "limit": 1}).json()["calls"]


def test_nothing_is_lost_when_the_process_dies_and_the_crash_shows(server):
    sent = in_a_rush(server)
    os.kill(writer_process(server), signal.SIGKILL)
    sent |= post_calls(server, 160)
    assert sorted(call["id"] for call in stored(server)) == sorted(sent)
    eventually(lambda: server.http.get("/healthz").json()["tasks"]["rush"]["crashes"] == 1)


def test_the_process_ends_with_the_server_however_that_ends(start_server):
    for how, exit_code in ((signal.SIGTERM, 0), (signal.SIGKILL, -signal.SIGKILL)):
        server = start_server("--no-watch")
        in_a_rush(server)
        helper = writer_process(server)
        server.process.send_signal(how)
        assert server.process.wait(30) == exit_code
        eventually(lambda helper=helper: has_gone(helper))


def test_messages_survive_being_split_at_any_byte():
    sent = [[], ["x" * 300], [True, False]]
    received, taken = bytearray(), []
    for byte in b"".join(map(messages.pack, sent)):
        received.append(byte)
        taken += messages.take_whole(received)
    assert (taken, received) == (sent, b"")
