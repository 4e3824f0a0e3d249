import json
import sys

import openai
import pytest

from tests.gateway import scripted_codex
from tests.gateway.client import PARAMETERS, Gateway
from tests.server import eventually


@pytest.fixture(scope="module")
def codex(tmp_path_factory):
    home = tmp_path_factory.mktemp("codex")
    (home / "codex").write_text(f'#!/bin/sh\nexec "{sys.executable}" "{scripted_codex.__file__}"\n')
    (home / "codex").chmod(0o755)
    with Gateway(home, None, OBSERVATORY_UPSTREAM="codex", PATH=str(home)) as gateway:
        yield gateway


def received(codex):
    return [json.loads(line) for line in (codex.home / "codex.jsonl").read_text().split("\n")[:-1]]


def last(codex, method):
    return next((one["params"] for one in reversed(received(codex)) if one.get("method") == method), {})


def was_interrupted(codex):
    return last(codex, "turn/interrupt").get("threadId") == last(codex, "turn/start")["threadId"]


def user(text):
    return [{"role": "user", "content": text}]


@pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])
def test_a_burst_is_one_reply_and_its_results_get_the_answer(codex, stream):
    history = [{"role": "system", "content": "Be brief."}, *user("burst")]
    answer = codex.chat(stream=stream, messages=history)
    assert (answer.ids, answer.finish) == ([0, 1, 2], "tool_calls")
    thread = last(codex, "thread/start")
    assert (thread["baseInstructions"], thread["dynamicTools"][0]["inputSchema"]) == ("Be brief.", PARAMETERS)
    assert eventually(lambda: was_interrupted(codex))

    history.append({"role": "assistant", "content": None, "tool_calls": answer.calls})
    history += [
        {"role": "tool", "tool_call_id": made["id"], "content": name}
        for made, name in zip(answer.calls, "ABC", strict=True)
    ]
    final = codex.chat(stream=stream, messages=history)
    assert (final.content, final.finish) == ("A, B, C", "stop")
    kinds = [item["type"] for item in last(codex, "thread/inject_items")["items"]]
    assert kinds == ["message", *["function_call"] * 3, *["function_call_output"] * 3]


def test_responses_get_the_burst_too(codex):
    response = codex.respond(stream=True, input="burst")
    assert [item.name for item in response.output] == ["lookup_user"] * 3
    assert response.usage.input_tokens_details.cached_tokens == 900


def test_a_request_for_one_call_at_a_time_gets_one(codex):
    assert codex.chat(messages=user("burst"), parallel_tool_calls=False).ids == [0]


def test_a_tool_named_as_one_of_codexs_own_keeps_its_name_for_the_client(codex):
    answer = codex.chat(
        messages=user("burst"), tools=[{"type": "function", "function": {"name": "apply_patch"}}]
    )
    assert answer.calls[0]["function"]["name"] == "apply_patch"
    assert last(codex, "thread/start")["dynamicTools"][0]["name"] == "client_apply_patch"


def test_codexs_own_tools_are_off_and_a_shell_call_is_neither_approved_nor_forwarded(codex):
    answer = codex.chat(messages=user("shell"))
    assert (answer.content, answer.calls, answer.raw["usage"]["completion_tokens"]) == ("I cannot.", [], 82)
    thread = last(codex, "thread/start")
    assert (thread["environments"], thread["sandbox"], thread["ephemeral"]) == ([], "read-only", True)
    assert thread["config"]["features.shell_tool"] is False
    assert thread["config"]["mcp_servers"] == {"files": {"enabled": False}}
    [verdict] = eventually(lambda: [one for one in received(codex) if one.get("id") == "approval"])
    assert "result" not in verdict


def test_a_client_that_leaves_interrupts_the_turn(codex):
    with codex.sdk.chat.completions.create(model="m", messages=user("think"), stream=True) as stream:
        assert next(stream).choices[0].delta.content == "Thinking"
    assert eventually(lambda: was_interrupted(codex))


def test_a_failed_turn_has_its_message_and_a_fitting_status(codex):
    with pytest.raises(openai.RateLimitError, match="Usage limit reached"):
        codex.chat(messages=user("limit"))


def test_a_crash_fails_one_request_and_the_next_starts_it_again(codex):
    with pytest.raises(openai.InternalServerError, match="stopped"):
        codex.chat(messages=user("crash"))
    assert codex.chat(messages=user("burst")).count == 3


@pytest.mark.parametrize(
    "fields", [{"n": 2}, {"tool_choice": "required"}, {"logprobs": True}, {"stop": ["."]}]
)
def test_what_codex_cannot_do_is_a_400(codex, fields):
    with pytest.raises(openai.BadRequestError, match="codex upstream does not support") as raised:
        codex.chat(**fields)
    assert raised.value.param in fields


def test_models_are_codexs(codex):
    assert [model.id for model in codex.sdk.models.list()] == ["first", "second"]
    assert codex.sdk.models.retrieve("second").owned_by == "codex"


def test_a_missing_codex_is_named(tmp_path):
    with (
        Gateway(tmp_path, None, OBSERVATORY_UPSTREAM="codex", PATH=str(tmp_path)) as gateway,
        pytest.raises(openai.InternalServerError, match="`codex` cannot be run"),
    ):
        gateway.chat()
