"""Recordings of real exporters, made against a scripted model.

The Vercel AI SDK 6.0.347; opentelemetry-instrumentation-openai-v2 2.4b0; LangGraph 1.3.6, with
openinference-instrumentation-langchain 0.1.90.
"""

import pytest
import time_machine

from feed.clients.otlp import langgraph
from feed.clients.otlp.signals import OtlpSpan
from feed.domain import clock
from feed.domain.events import Kind
from feed.store.write import writer
from tests.clients import claude_runs as runs
from tests.clients.test_otlp import TOOL, chat, read, span

pytestmark = pytest.mark.django_db

ORDERS = [
    "vercel-ai/01-generate",
    "vercel-ai/02-stream",
    "openai-v2/01-model-spans",
    "openai-v2/02-tool-spans",
    "openai-v2/03-log-events",
]
either_order = pytest.mark.parametrize("order", [list, reversed], ids=["in order", "reversed"])


def requests_of(run):
    return runs.telemetry(runs.FIXTURES / run)


def store(requests):
    requests = list(requests)
    with time_machine.travel(clock.to_datetime(max(event.at for event in runs.flat(requests))), tick=False):
        for events in requests:
            writer.record(events)
        [session] = runs.sessions()
    return session


@either_order
@pytest.mark.parametrize("run", ORDERS)
def test_a_run_is_one_session_with_its_words_calls_and_tokens(run, order):
    session = store(order(requests_of(run)))

    assert (session["state"], session["project"]) == ("finished", "shop-agent")
    assert [text for _, _, text in runs.timeline("prompt", "message")] == [
        "Check two orders and the mug stock.",
        "One more.",
        "ORD-00001 has shipped, mugs are in stock, ORD-99999 does not exist.",
    ]
    returned = "unknown" if run in ("openai-v2/01-model-spans", "openai-v2/03-log-events") else "success"
    calls = runs.calls()
    assert [(call["tool_name"], call["input"], call["status"]) for call in calls] == [
        ("lookup_order", {"order_id": "ORD-00001"}, returned),
        ("check_stock", {"sku": "MUG-1"}, returned),
        ("lookup_order", {"order_id": "ORD-99999"}, "failure"),
    ]
    assert [call["output"].rpartition(": ")[2] for call in calls] == ["shipped", "12", "no such order"]
    cached = 5400 if run.startswith("vercel") else 0  # the other exporter does not report them
    assert session["tokens"] == {
        "input": 6300 - cached,
        "cache_read": cached,
        "cache_write": 0,
        "output": 126,
    }


def test_a_call_known_from_messages_runs_until_its_result_comes():
    session = store(requests_of("openai-v2/01-model-spans")[:1])
    assert (session["state"], [call["status"] for call in runs.calls()]) == ("working", ["in_progress"] * 2)


def test_tool_spans_without_ids_join_the_calls_that_the_model_asked_for():
    parts = [
        {"type": "tool_call", "id": f"call_00000{n}", "name": "lookup", "arguments": {"n": n}} for n in (1, 2)
    ]
    tools = [
        span(
            n, TOOL | {"gen_ai.tool.call.id": "", "gen_ai.tool.call.arguments": {"n": n}}, start=2, end=2 + n
        )
        for n in (2, 1)
    ]
    store([read(span(3, chat(output__messages=[{"role": "assistant", "parts": parts}])), *tools).events])
    assert [(call["input"], call["status"], call["duration_ms"]) for call in runs.calls()] == [
        ({"n": 1}, "success", 1000),
        ({"n": 2}, "success", 2000),
    ]


@either_order
@pytest.mark.parametrize(
    ("run", "tool", "statuses"),
    [
        ("langgraph/01-in-a-tool", "refund", ["success", "in_progress"]),
        ("langgraph/02-in-a-node", None, ["success"]),
    ],
)
def test_an_interrupt_needs_you_until_the_graph_is_resumed(run, tool, statuses, order):
    events = runs.flat(requests_of(run))
    asked_at = next(event.at for event in events if event.kind is Kind.PERMISSION)
    resumed_at = asked_at + 2 * clock.SECOND

    session = store(order([[event] for event in events if event.at < resumed_at]))
    wait = session["waiting_for"]
    assert (session["state"], wait["tool_name"], wait["text"]) == ("needs_you", tool, "Refund ORD-00001?")
    assert [call["status"] for call in runs.calls()] == statuses

    session = store(order([[event] for event in events if event.at >= resumed_at]))
    assert session["state"] == "finished"
    assert [(call["tool_name"], call["status"], call["output"]) for call in runs.calls()] == [
        ("lookup_order", "success", "shipped"),
        ("refund", "success", "refunded"),
    ]


def test_a_graph_is_not_finished_between_its_steps():
    assert store(requests_of("langgraph/01-in-a-tool")[:2])["state"] == "working"


@pytest.mark.parametrize(
    ("error", "question"),
    [
        ("(Interrupt(value=\"It's due.\\nPay?\", id='a1'),)", "It's due.\nPay?"),
        ("GraphInterrupt((Interrupt(value='Pay?', resumable=True, ns=['a']),))\n\nTraceback", "Pay?"),
        ("[Interrupt(value={'amount': 19}, id='a1')]", "{'amount': 19}"),
        ("(Interrupt(value=Order(id=7), id='a1'),)", "Order(id=7)"),
        ("KeyboardInterrupt()", None),
    ],
)
def test_an_interrupts_question_is_read_from_its_exception(error, question):
    assert langgraph.question(OtlpSpan("a", "b", "", "node", 1, 2, True, error, {}, {})) == question
