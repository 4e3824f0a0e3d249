import json
import re
from contextlib import suppress

import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from tests.server import Server, eventually


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("socket"))
    server.start("--no-watch")
    yield server
    server.stop()


@pytest.fixture
def socket(server):
    with connect(f"ws://127.0.0.1:{server.port}/ws/feed", origin=server.url, proxy=None) as socket:
        socket.recv(30)
        yield socket


def say(server, text):
    record = {"type": "prompt", "session_id": "s1", "id": text[:20], "text": text}
    server.http.post("/api/events", json=record).raise_for_status()


def received_until(socket, text):
    messages = [socket.recv(30)]
    while text not in messages[-1]:
        messages.append(socket.recv(30))
    return messages


def test_a_write_by_another_process_reaches_a_viewer(server, socket, tmp_path):
    path = tmp_path / "events.ndjson"
    path.write_text(
        json.dumps({"type": "prompt", "session_id": "new", "id": "p", "text": "From outside"}) + "\n"
    )
    server.cli("import", path, check=True)
    assert 'id="block-' in received_until(socket, "From outside")[-1]


def test_a_viewer_that_falls_behind_is_sent_nothing_until_it_catches_up(server, socket):
    def resyncs():
        return float(
            re.search(r"\nobservatory_viewer_resyncs_total (.*)", server.http.get("/metrics").text)[1]
        )

    count = 1
    for n in range(500):
        say(server, f"Big {n}. " + "<" * 15_000)
        count += len(received_until(socket, f"Big {n}. "))
        if resyncs():
            break
    say(server, "Said while it was behind")
    with suppress(TimeoutError):
        while True:
            assert "Said while" not in socket.recv(1)
            count += 1

    socket.send(json.dumps({"ack": count}))
    assert 'id="board"' in received_until(socket, "Said while it was behind")[0]


@pytest.mark.parametrize(
    "message", ["[", "{}", '{"session": "s1", "since": 0}', '{"session": 1, "since": -1}']
)
def test_a_bad_message_closes_the_socket_with_the_reason(socket, message):
    socket.send(message)
    received_until(socket, 'expected {"session"')
    with pytest.raises(ConnectionClosed):
        received_until(socket, "never")


def test_viewers_that_leave_are_forgotten(server, socket):
    socket.close()
    eventually(lambda: "observatory_viewers 0.0" in server.http.get("/metrics").text)
