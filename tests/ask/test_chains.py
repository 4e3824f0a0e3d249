"""Chains through the real server and store, with the model's replies scripted over HTTP."""

import json
import re
import threading

import pytest

from tests.ask.site import (
    FAILED_CALL,
    FAILURE,
    get,
    gets_the_first_match,
    receive_until,
    search,
    tool_replies,
)
from tests.server import eventually
from tests.upstream import HANG, call, says

EXECUTED = "chained_tool_execution"


def assert_closed_without_tools(request):
    messages = request.body["messages"]
    asked = [one["id"] for message in messages for one in message.get("tool_calls", ())]
    assert [message["tool_call_id"] for message in messages if message["role"] == "tool"] == asked
    assert "tools" not in request.body


def error_types(request):
    return [reply.get("error", {}).get("type") for reply in tool_replies(request)]


def test_a_search_then_a_get_gives_an_answer_with_the_details(site):
    def cites(request):
        found = tool_replies(request)[-1]["data"]
        return says(f"[The migration]({found['link']}) failed: ", found["output"])

    site.script(says(search("project:billing status:failure")), gets_the_first_match, cites)
    answer = site.ask()

    assert answer["html"] == f'<p><a href="{FAILED_CALL}">The migration</a> failed: {FAILURE}</p>\n'
    first, second = site.logged(EXECUTED)
    assert (first["toolId"], first["chainPosition"]) == ("kb_search", 1)
    assert re.fullmatch(r"1\.0\.[0-9a-f]{8}", second.pop("registryVersion"))
    assert isinstance(second.pop("duration"), int)
    assert second == {
        "event": EXECUTED,
        "toolId": "kb_get",
        "chainPosition": 2,
        "toolVersion": "1.0.0",
        "ok": True,
        "category": "retrieval",
    }
    assert f"Final response streamed: {len(answer['text'])} bytes (after 2 chained calls)" in site.log
    assert site.statuses(answer) == ["success", "success"]


def test_a_comparison_chains_four_calls(site):
    def compares(request):
        return says(" and ".join(reply["data"]["project"] for reply in tool_replies(request)[1::2]))

    site.script(
        says(search("VAT")), gets_the_first_match, says(search("cart")), gets_the_first_match, compares
    )

    assert site.ask()["text"] == "billing and shop"
    assert [record["chainPosition"] for record in site.logged(EXECUTED)] == [1, 2, 3, 4]


@pytest.mark.parametrize("sizes", [(1, 1, 1, 1, 1, 1), (4, 3), (7,)])
def test_a_sixth_call_is_not_run_however_the_calls_are_grouped(site, sizes):
    words = (f"word{n}" for n in range(9))
    site.script(*(says(*(search(next(words)) for _ in range(size))) for size in sizes), says("Nothing."))
    answer = site.ask()

    assert answer["text"] == "Nothing.\n\n(Reached maximum tool chain depth)"
    assert [record["chainPosition"] for record in site.logged(EXECUTED)] == [1, 2, 3, 4, 5]
    assert site.log.count("WARNING observatory.ask Reached maximum chain length (5), stopping") == 1
    assert site.statuses(answer) == ["success"] * 5 + ["denied"] * (sum(sizes) - 5)
    assert "step 6 · MAX_CHAIN_LENGTH" in site.server.http.get(answer["link"]).text
    assert_closed_without_tools(site.model.requests[-1])


def test_five_calls_and_an_answer_reach_no_limit(site):
    site.script(*(says(search(f"word{n}")) for n in range(5)), says("Nothing."))

    assert site.ask()["text"] == "Nothing."
    assert "Reached maximum" not in site.log


def test_a_tool_error_stops_the_chain_and_the_answer_uses_what_there_is(site):
    def partial(request):
        return says(tool_replies(request)[0]["data"]["matches"][0]["error"])

    site.script(says(search("status:failure")), says(get("/sessions/gone"), search("cart")), partial)
    answer = site.ask()

    assert (answer["text"], answer["error"]) == (FAILURE, "")
    assert [(one["ok"], one.get("errorType")) for one in site.logged(EXECUTED)] == [
        (True, None),
        (False, "NOT_FOUND"),
    ]
    assert error_types(site.model.requests[-1]) == [None, "NOT_FOUND", "CHAIN_STOPPED"]
    assert site.statuses(answer) == ["success", "failure", "denied"]
    assert_closed_without_tools(site.model.requests[-1])


def test_a_repeated_call_is_refused_before_it_runs(site):
    first = call("kb_search", '{"query": "cart", "limit": 3}')
    again = call("kb_search", '{"limit":3,"query":"cart"}')
    site.script(says(first), says(search("VAT")), says(again), says("One session."))
    answer = site.ask()

    assert tool_replies(site.model.requests[-1])[-1] == {
        "ok": False,
        "error": {"type": "LOOP_DETECTED", "message": "Try different search terms or a different tool"},
    }
    assert len(site.logged(EXECUTED)) == 2
    assert answer["text"] == "One session."
    assert "step 3 · LOOP_DETECTED" in site.server.http.get(answer["link"]).text
    assert_closed_without_tools(site.model.requests[-1])


@pytest.mark.parametrize(
    ("mode", "errors"),
    [("text", [None] * 5 + ["MAX_CHAIN_LENGTH"]), ("voice", [None] * 2 + ["BUDGET_EXCEEDED"] * 4)],
)
def test_only_voice_has_a_retrieval_budget(site, mode, errors):
    site.script(says(*(search(f"project{n}") for n in range(6))), says("Three projects."))
    site.ask(mode=mode)

    assert error_types(site.model.requests[-1]) == errors


def test_voice_never_chains(site):
    site.script(says(search("VAT")), says("The migration failed.", get(FAILED_CALL)))
    answer = site.ask(mode="voice")

    assert answer["text"] == "The migration failed."
    assert site.statuses(answer) == ["success"]
    assert len(site.model.requests) == 2
    assert EXECUTED not in site.log
    assert [record["toolId"] for record in site.logged("tool_execution")] == ["kb_search"]
    assert_closed_without_tools(site.model.requests[-1])


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        *((tool, "{}") for tool in ("kb_search", "kb_get", "kb_overview")),
        *(
            ("kb_search", text)
            for text in ("", "null", "[]", '{"query": ""}', '{"query": 7}', '{"query": "ca')
        ),
        ("kb_overview", '{"period": "always"}'),
    ],
)
def test_bad_or_empty_arguments_are_refused_before_the_tool_runs(site, tool, arguments):
    site.script(says(call(tool, arguments)), says("I could not look."))
    answer = site.ask()

    last = site.model.requests[-1]
    assert error_types(last) == ["VALIDATION"]
    assert (answer["text"], site.statuses(answer), site.logged(EXECUTED)) == (
        "I could not look.",
        ["denied"],
        [],
    )
    assert isinstance(json.loads(last.body["messages"][-2]["tool_calls"][0]["function"]["arguments"]), dict)
    assert_closed_without_tools(last)


def test_text_that_comes_with_a_call_streams_first_and_once(site):
    seen = threading.Event()
    site.script(
        says("Let me look.", seen, search("VAT")), says("Still looking.", search("cart")), says("Done.")
    )
    with site.socket() as socket:
        socket.send(json.dumps({"id": 1, "question": "Why?"}))
        assert json.loads(socket.recv(timeout=30)) == {"id": 1, "html": "<p>Let me look.</p>\n", "steps": 0}
        assert site.logged(EXECUTED) == []
        seen.set()
        answer = receive_until(socket, lambda frame: frame.get("done"))[-1]

    assert answer["text"] == "Let me look.\n\nStill looking.\n\nDone."
    assert "kb_search x2" in site.server.http.get(answer["link"]).text  # one chain, not split by the text


def test_a_new_message_cancels_the_running_chain_and_shares_nothing_with_it(site):
    site.script(says(search("VAT")), says("It seems", HANG), says(search("VAT")), says("Fine."))
    with site.socket() as socket:
        socket.send(json.dumps({"id": 1, "question": "Tell me about billing"}))
        receive_until(socket, lambda frame: "It seems" in frame["html"])
        socket.send(json.dumps({"id": 2, "question": "Never mind"}))
        frames = receive_until(socket, lambda frame: frame.get("done"))

    assert site.model.requests[1].cancelled.wait(30)
    assert {frame["id"] for frame in frames} == {2}
    assert frames[-1]["text"] == "Fine."
    assert site.model.requests[2].body["messages"][1:] == [{"role": "user", "content": "Never mind"}]
    assert [(one["chainPosition"], one["ok"]) for one in site.logged(EXECUTED)] == [(1, True), (1, True)]
    (first, cancelled), (second, succeeded) = re.findall(r"Run (\S+) ended: (\w+)", site.log)
    assert (cancelled, succeeded) == ("cancelled", "success")
    assert first != second
    assert eventually(lambda: site.server.http.get(f"/api/sessions/{first}").json().get("state")) == "ended"
    assert "ERROR" not in site.log
