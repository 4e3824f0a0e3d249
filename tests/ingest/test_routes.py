import gzip
import json
import random
import select
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import (
    ExportTracePartialSuccess,
    ExportTraceServiceResponse,
)

from feed.ingest import limits
from tests.ingest.samples import YESTERDAY, call_ids, calls, hook, line, new_session, own_event
from tests.server import eventually

HOOK = "/hooks/claude-code"
ROUTES = [HOOK, "/hooks/codex", "/hooks/gemini-cli", "/api/events", "/v1/traces", "/v1/logs", "/v1/metrics"]
JSON = {"Content-Type": "application/json"}


def trace(session, *span_ids):
    attributes = {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": "search",
        "gen_ai.conversation.id": session,
    }
    span = {
        "traceId": session.replace("-", ""),
        "name": "execute_tool search",
        "startTimeUnixNano": str(YESTERDAY * 10**9),
        "endTimeUnixNano": str((YESTERDAY + 1) * 10**9),
        "attributes": [{"key": key, "value": {"stringValue": value}} for key, value in attributes.items()],
    }
    return {"resourceSpans": [{"scopeSpans": [{"spans": [span | {"spanId": each} for each in span_ids]}]}]}


def test_a_hook_is_readable_as_soon_as_it_is_answered(running):
    session = new_session()
    reply = running.http.post(HOOK, json=hook(session, "a"))
    assert (reply.status_code, reply.content) == (204, b"")
    assert call_ids(running, session) == ["a"]


def test_one_payload_sent_many_times_at_once_is_one_call(running):
    session = new_session()
    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(lambda _: running.http.post(HOOK, json=hook(session, "a")), range(8)))
    assert {reply.status_code for reply in replies} == {204}
    assert call_ids(running, session) == ["a"]


def test_a_large_output_closes_its_call_and_is_cut(running):
    session = new_session()
    running.http.post(HOOK, json=hook(session, "a", "first " + "word " * 600_000 + "last"))
    [call] = calls(running, session)
    assert call["status"] == "success"
    assert (call["output"][:5], call["output"][-4:]) == ("first", "last")
    assert len(call["output"]) < 1_000_000


@pytest.mark.parametrize(
    "write",
    [
        lambda events: json.dumps(events, indent=2).encode(),
        lambda events: b"".join(map(line, events)),
        lambda events: "\r\n\r\n".join(map(json.dumps, events)).encode("utf-16"),
    ],
    ids=["array", "NDJSON", "UTF-16"],
)
def test_events_come_as_an_array_or_as_lines(running, write):
    session = new_session()
    reply = running.http.post("/api/events", content=write([own_event(session, name) for name in "ab"]))
    assert (reply.status_code, reply.json()) == (200, {"accepted": 2, "rejected": 0})
    assert call_ids(running, session) == ["a", "b"]


def test_more_events_than_fit_one_transaction_are_all_stored(running):
    session = new_session()
    body = gzip.compress(b"".join(line(own_event(session, f"c{number}")) for number in range(1001)))
    running.http.post("/api/events", content=body, headers={"Content-Encoding": "gzip"}).raise_for_status()
    assert len(call_ids(running, session)) == 1001


def test_bad_records_are_named_and_the_good_ones_kept(running, unreadable):
    session = new_session()
    body = b"".join(
        [
            b'{"type": \n',
            line(own_event(session, "a")),
            line(own_event(session, "b") | {"status": "fine"}),
            line(own_event(session, "c") | {"input": json.loads("[" * 300 + "]" * 300)}),
            line(own_event(session, "d")),
        ]
    )
    reply = running.http.post("/api/events", content=body)
    assert (reply.status_code, reply.json()["accepted"]) == (400, 2)
    assert reply.json()["error"].startswith("record 1: not valid JSON")
    errors = {error["record"]: error["error"] for error in reply.json()["errors"]}
    assert list(errors) == [1, 3, 4]
    assert "status" in errors[3]
    assert "nested" in errors[4]
    assert call_ids(running, session) == ["a", "d"]
    assert unreadable("POST /api/events")[0] >= 3


def test_a_cause_that_quotes_a_secret_is_redacted(running, unreadable):
    secret = "ghp_" + "a1B2" * 9
    reply = running.http.post("/api/events", json=own_event("s", "a") | {"status": secret})
    assert "status" in reply.text
    assert secret[:20] not in reply.text + unreadable("POST /api/events")[2]


@pytest.mark.parametrize(
    ("path", "body", "headers", "status", "cause"),
    [
        (HOOK, b"", {}, 400, "empty"),
        (HOOK, b"{nope", {}, 400, "not valid JSON"),
        (HOOK, b"[]", {}, 400, "JSON object"),
        (HOOK, b'{"hook_event_name": "Stop"}', {}, 400, "session_id"),
        (HOOK, b"{}", {"Content-Encoding": "gzip"}, 400, "gzip"),
        (HOOK, b"{}", {"Content-Encoding": "br"}, 415, "Content-Encoding"),
        ("/hooks/vim", b"{}", {}, 404, HOOK),
        ("/api/events", b'{\n "type": "prompt",\n}', {}, 400, "line 3"),
        ("/v1/traces", b"{}", {"Content-Type": "text/plain"}, 400, "Content-Type"),
    ],
)
def test_a_bad_request_is_told_its_cause(running, path, body, headers, status, cause):
    reply = running.http.post(path, content=body, headers=headers)
    assert reply.status_code == status
    assert cause in reply.json()["error"]


@pytest.mark.parametrize("encoding", ["br", "x" * 150])
def test_an_otlp_error_is_a_status_in_the_requests_encoding(running, encoding):
    def post(content_type):
        headers = {"Content-Type": content_type, "Content-Encoding": encoding}
        return running.http.post("/v1/logs", content=b"{}", headers=headers)

    message = post("application/json").json()["message"]
    assert encoding in message
    # This message has a string in field 2, as google.rpc.Status has.
    assert (
        ExportTracePartialSuccess.FromString(post("application/x-protobuf").content).error_message == message
    )


def test_only_post_is_taken(running):
    reply = running.http.get(HOOK)
    assert (reply.status_code, reply.headers["Allow"]) == (405, "POST")


def test_a_compressed_trace_is_stored_and_a_bad_span_reported(running):
    session = new_session()
    body = gzip.compress(json.dumps(trace(session, "0123456789abcdef", "")).encode())
    reply = running.http.post("/v1/traces", content=body, headers=JSON | {"Content-Encoding": "gzip"})
    assert (reply.status_code, reply.headers["Content-Type"]) == (200, "application/json")
    assert int(reply.json()["partialSuccess"]["rejectedSpans"]) == 1
    assert [call["tool_name"] for call in calls(running, session)] == ["search"]


def test_protobuf_is_answered_in_protobuf(running):
    reply = running.http.post("/v1/traces", headers={"Content-Type": "application/x-protobuf"})
    assert (reply.status_code, reply.headers["Content-Type"]) == (200, "application/x-protobuf")
    assert not ExportTraceServiceResponse.FromString(reply.content).HasField("partial_success")


@pytest.mark.parametrize("path", [HOOK, "/v1/chat/completions", "/no-such-page"])
def test_a_body_declared_too_large_is_refused_before_it_is_sent(running, path):
    with socket.create_connection(("127.0.0.1", running.port), timeout=30) as connection:
        head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {limits.BODY_BYTES + 1}\r\n\r\n"
        connection.sendall(head.encode())
        assert connection.recv(4096).startswith(b"HTTP/1.1 413")


def test_a_body_is_too_large_in_chunks_or_once_decompressed(running):
    chunks = [b" " * limits.MEGABYTE] * 33
    chunked = running.http.post("/", content=iter(chunks))
    bomb = running.http.post(
        "/v1/logs", content=gzip.compress(b"".join(chunks), 1), headers={"Content-Encoding": "gzip"}
    )
    for reply in (chunked, bomb):
        assert reply.status_code == 413
        assert "32 MB" in reply.json()["error"]


def test_bodies_that_never_finish_take_only_so_much_memory(running):
    head = f"POST / HTTP/1.1\r\nHost: localhost\r\nContent-Length: {limits.BODY_BYTES}\r\n\r\n".encode()
    small = line(own_event(new_session(), "a"))
    large = small.ljust(limits.MEGABYTE)
    with ExitStack() as stack:
        stalled = []
        for _ in range(limits.ARRIVING_BYTES // limits.BODY_BYTES + 1):
            stalled.append(stack.enter_context(socket.create_connection(("127.0.0.1", running.port), 30)))
            stalled[-1].sendall(head + b" " * (limits.BODY_BYTES - 1))
        [refused, *_], _, _ = select.select(stalled, [], [], 30)
        reply = refused.recv(4096)
        assert reply.startswith(b"HTTP/1.1 503")
        assert b"retry-after" in reply
        assert running.http.post("/api/events", content=small).status_code == 200
    eventually(lambda: running.http.post("/api/events", content=large).status_code == 200)


def test_a_body_at_the_limit_is_taken(running):
    body = line(own_event(new_session(), "a")).ljust(limits.BODY_BYTES)
    assert running.http.post("/api/events", content=body).json()["accepted"] == 1


def test_no_damaged_body_gives_a_server_error(running):
    chance = random.Random(7)
    session = new_session()
    samples = [hook(session, "a"), own_event(session, "a"), trace(session, "0123456789abcdef")]
    odd_values = [None, -1, 2**70, 1e308, "", "\0\ud800", [], [[{}]], {"": None}, True, "x" * 5000]
    for _ in range(250):
        kind = chance.randrange(len(samples))
        record = samples[kind] | {chance.choice(list(samples[kind])): chance.choice(odd_values)}
        body = bytearray(line(record))
        if chance.random() < 0.3:
            body[chance.randrange(len(body))] = chance.randrange(256)
        path = chance.choice([[HOOK, "/api/events", "/v1/traces"][kind], chance.choice(ROUTES)])
        reply = running.http.post(path, content=bytes(body), headers=JSON)
        assert reply.status_code in (200, 204, 400), (path, body, reply.text)
    assert " ERROR " not in running.log.read_text()


def test_metrics_count_requests(running):
    running.http.post("/hooks/gemini-cli", content=b"nope")
    metrics = running.http.get("/metrics").text
    assert 'observatory_intake_requests_total{route="/hooks/gemini-cli",status="400"}' in metrics
    assert "observatory_store_up 1.0" in metrics
