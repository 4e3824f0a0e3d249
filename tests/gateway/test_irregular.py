"""Irregular streams, through the parser, reader, policy and writer with no server between them."""

import json
from itertools import chain, pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from observatory.gateway import blocks
from observatory.gateway.chat.reader import ChatReader
from observatory.gateway.chat.writer import ChatStream, whole_completion
from observatory.gateway.config import OBSIDIAN_XML, Flags
from observatory.gateway.increments import ReportedUsage, StreamedCall
from observatory.gateway.policy import Policy
from observatory.gateway.sse import EventParser
from observatory.gateway.transcript import Transcript
from tests.gateway.client import events_of, read_regular
from tests.upstream import DONE, USAGE, call, call_chunks, chunk


def relay(reads, **flags):
    """The one choice that a client gets. A whole reply must have the same calls."""
    request = {"stream": True}
    parser, reader = EventParser(), ChatReader()
    policy = Policy(Flags(**flags), request, Transcript("m"))
    batches = [
        policy.take([increment for event in parser.feed(data) for increment in reader.read(event)], 0)
        for data in reads
    ]
    rest = [increment for event in parser.close() for increment in reader.read(event)]
    batches += [policy.take(rest + reader.close(parser.done), 0), policy.close(early=False)]
    [choice] = read_regular(events_of(b"".join(map(ChatStream(request).write, batches)).decode()))
    [whole] = whole_completion(request, list(chain(*batches)), OBSIDIAN_XML)["choices"]
    assert (whole["message"].get("tool_calls", []), whole["finish_reason"]) == (choice.calls, choice.finish)
    return choice


def encode(*events):
    return b"".join(
        event if isinstance(event, bytes) else f"data: {json.dumps(event, ensure_ascii=False)}\n\n".encode()
        for event in events
    )


def piece(finish=None, **entry):
    function = {key: entry.pop(key) for key in ("name", "arguments") if key in entry}
    return chunk({"tool_calls": [{**entry, "function": function}]}, finish)


def made(choice):
    return [(one["function"]["name"], json.loads(one["function"]["arguments"])) for one in choice.calls]


A, B = '{"n": 1}', '{"n": 2}'
TWO_CALLS = {
    "index missing": [
        piece(id="a", name="f", arguments=A[:3]),
        piece(arguments=A[3:]),
        piece(id="b", name="f"),
        piece(arguments=B),
    ],
    "index always 0": [
        piece(index=0, id="a", name="f", arguments=A),
        piece(index=0, id="b", name="f", arguments=B),
    ],
    "index from 1": [
        piece(index=1, id="a", name="f", arguments=A),
        piece(index=5, id="b", name="f", arguments=B),
    ],
    "index new in every chunk": [
        piece(index=0, id="a", name="f"),
        piece(index=1, arguments=A),
        piece(index=2, id="b", name="f"),
        piece(index=3, id="b", arguments=B),
    ],
    "id missing": [piece(index=0, name="f", arguments=A), piece(index=1, id="", name="f", arguments=B)],
    "id and index missing": [piece(name="f", arguments=A), piece(name="f", arguments=""), piece(arguments=B)],
    "id shared": [
        piece(index=0, id="a", name="f", arguments=A),
        piece(index=1, id="a", name="f", arguments=B),
    ],
    "id shared, index always 0": [
        piece(index=0, id="a", name="f", arguments=A),
        piece(index=0, id="a", name="f", arguments=B[:2]),
        piece(index=0, id="a", name="f", arguments=B[2:]),
    ],
    "id new in every chunk": [
        piece(index=0, id="a", name="f"),
        piece(index=0, id="b", arguments=A),
        piece(index=1, id="c", name="f", arguments=B),
    ],
    "name repeated": [
        piece(index=0, id="a", name="f", arguments=A[:3]),
        piece(index=0, name="f", arguments=A[3:]),
        piece(index=0, name="f", arguments=""),
        piece(index=1, id="b", name="f", arguments=B),
    ],
    "name after arguments": [
        piece(index=0, id="a", arguments=A),
        piece(index=0, name="f"),
        piece(index=1, id="b", name="f", arguments=B),
    ],
    "arguments as objects": [
        piece(index=0, id="a", name="f", arguments={"n": 1}),
        piece(index=1, id="b", name="f", arguments=None),
        piece(index=1, arguments={"n": 2}),
    ],
    "an empty object, then the arguments": [
        piece(index=0, id="a", name="f", arguments={}),
        piece(index=0, arguments=A),
        piece(index=1, id="b", name="f", arguments={}),
        piece(index=1, arguments=B[:3]),
        piece(index=1, arguments=B[3:]),
    ],
    "pings with and without data": [
        b"event: ping\n\n",
        piece(index=0, id="a", name="f", arguments=A),
        b'event: ping\r\ndata: {"error": "none so far"}\r\n\r\nevent: ping\r\n\r\n',
        piece(index=1, id="b", name="f", arguments=B),
    ],
    "interleaved": [
        piece(index=0, id="a", name="f"),
        piece(index=1, id="b", name="f", arguments=B[:3]),
        piece(index=0, arguments=A[:3]),
        piece(index=1, arguments=B[3:]),
        piece(index=0, arguments=A[3:]),
    ],
    "sent again whole": [
        *call_chunks(call("f", A, id="a"), 0),
        *call_chunks(call("f", B, id="b"), 1),
        chunk({"tool_calls": [call("f", A, id="a"), call("f", B, id="b")]}),
    ],
    "a finish after each": [
        piece("stop", id="a", name="f", arguments=A),
        piece("stop", id="b", name="f", arguments=B),
    ],
}
ENDINGS = {
    "regular": [chunk(finish="tool_calls"), DONE],
    "stop": [chunk(finish="stop"), DONE],
    "no finish": [DONE],
    "no [DONE]": [chunk(finish="tool_calls")],
    "twice": [chunk(finish="tool_calls"), chunk(finish="stop"), DONE],
    "usage and comments": [b": thinking\r\n\r\n", {"usage": USAGE}, b"data:[DONE]"],
}


@pytest.mark.parametrize("name", TWO_CALLS)
def test_two_calls_come_out_regular_however_they_are_labelled(name):
    for ending in ENDINGS.values():
        choice = relay([encode(*TWO_CALLS[name], *ending)])
        assert (made(choice), choice.finish) == ([("f", {"n": 1}), ("f", {"n": 2})], "tool_calls")


@pytest.mark.parametrize(
    "pieces",
    [
        [
            piece(index=0, id="0", name="version", arguments=""),
            piece(index=0, id="0", name="version", arguments="{}"),
        ],
        [piece(index=0, id="version:0", name="version"), piece(index=0, type="function", arguments="{}")],
        [piece(index=0, id="0", name="version", arguments=None)],
        [piece(index=0, id="0", name="version", arguments="null")],
        [piece(index=0, id="0", name="ver"), piece(index=0, name="sion")],
    ],
)
def test_a_call_without_arguments_has_an_empty_object(pieces):
    assert made(relay([b" " + encode(*pieces, DONE)])) == [("version", {})]


def test_text_keeps_its_place_among_calls_that_have_no_arguments():
    stream = encode(
        piece(index=0, id="a", name="f", arguments=""),
        chunk({"content": "Between."}),
        piece(index=1, id="b", name="g", arguments={}),
        chunk({"content": "Tail."}),
        DONE,
    )
    first, second = (f"<use_tool>\n  <name>{name}</name>\n</use_tool>" for name in "fg")
    assert relay([stream], output_mode=OBSIDIAN_XML).content == f"{first}Between.{second}Tail."
    assert relay([stream], suppress_tail_after_tools=True).content == "Between."


def test_a_line_end_split_between_reads_does_not_end_an_event():
    parser = EventParser()
    reads = [b"event: error\r", b"", b"\n", b"data: overloaded\r", b"\n"]
    assert [event for data in reads for event in parser.feed(data)] == [{"error": "overloaded"}]


def test_a_signature_that_follows_its_call_is_kept():
    choice = relay(
        [encode(piece(index=0, id="a", name="f", arguments=A)), encode(piece(index=0, signature="s"), DONE)]
    )
    assert choice.calls == [call("f", A, id="a", signature="s")]


def test_tool_calls_is_not_the_finish_of_a_choice_without_any():
    assert relay([encode(chunk({"content": "Hi"}, "tool_calls"))]).finish == "stop"


def test_reasoning_that_is_counted_apart_joins_the_output():
    details = {"reasoning_tokens": 30}
    usage = {
        "prompt_tokens": 10,
        "completion_tokens": 5,
        "total_tokens": 45,
        "completion_tokens_details": details,
    }
    assert ReportedUsage(usage).tokens.output == 35


words = st.text(st.sampled_from('ab é世🎉<>&"\\}{\n'), max_size=12)
values = st.one_of(words.map("x".__add__), st.lists(st.integers()), st.dictionaries(words, words, max_size=2))
arguments = st.dictionaries(st.one_of(st.sampled_from(["id", "name", "use_tool"]), words), values, max_size=3)


def split(data, whole):
    cuts = sorted(data.draw(st.lists(st.integers(0, len(whole)), max_size=12)))
    return [whole[start:end] for start, end in pairwise([0, *cuts, len(whole)])]


def test_a_stream_may_be_split_at_each_byte():
    stream = encode(chunk({"content": "é世🎉"}), *call_chunks(call("f", {"é": "🎉"}), 0), DONE).replace(
        b"\n", b"\r\n"
    )
    for cut in range(len(stream)):
        choice = relay([stream[:cut], stream[cut:]])
        assert (choice.content, made(choice)) == ("é世🎉", [("f", {"é": "🎉"})])


@given(
    words,
    st.lists(arguments, max_size=4),
    st.sets(st.sampled_from(["index", "id"])),
    st.integers(0, 3),
    st.data(),
)
def test_splitting_a_stream_anywhere_changes_nothing(text, inputs, labels, cap, data):
    events = [chunk({"content": text})]
    for index, given_input in enumerate(inputs):
        label = {name: value for name, value in (("index", index), ("id", f"c{index}")) if name in labels}
        events += [piece(**label, name="f", arguments=part) for part in split(data, json.dumps(given_input))]
    choice = relay(split(data, encode(*events, DONE)), tool_block_max=cap)
    assert made(choice) == [("f", given_input) for given_input in inputs[: cap or None]]
    assert (choice.content or "") == text


@given(st.lists(st.tuples(words, arguments), max_size=3), words, st.data())
def test_written_blocks_are_found_wherever_the_text_is_split(turns, tail, data):
    text = (
        "".join(before + blocks.render(StreamedCall(0, "", "f", json.dumps(one))) for before, one in turns)
        + tail
    )
    events = [chunk({"content": part}) for part in split(data, text)]
    choice = relay(split(data, encode(*events, DONE)), output_mode=OBSIDIAN_XML)
    assert (made(choice), choice.content or "") == ([("f", one) for _, one in turns], text)


def test_a_block_escapes_its_values_and_writes_objects_as_json():
    written = blocks.render(
        StreamedCall(0, "", "a<b", json.dumps({"q": "</use_tool> & é", "deep": {"on": True}, "a b": None}))
    )
    assert written.splitlines()[1:-1] == [
        "  <name>a&lt;b</name>",
        "  <q>&lt;/use_tool&gt; &amp; é</q>",
        '  <deep>{"on":true}</deep>',
        '  <argument key="a b">null</argument>',
    ]


def test_a_written_blocks_values_take_the_types_of_the_tools_schema():
    schema = {"properties": {"n": {"type": "integer"}, "zip": {"type": "string"}, "body": {"type": "string"}}}
    elements = "<name>f</name><n>4</n><zip>123</zip><body>[1]</body><url>?a&copy=1</url><m>5</m>"
    text = f"<use_tool>{elements}</use_tool>"
    found = blocks.parse(text, 0, {"f": schema})
    assert json.loads(found.arguments) == {"n": 4, "zip": "123", "body": "[1]", "url": "?a&copy=1", "m": "5"}
