import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from observatory.connect import json_text

WORDS = st.text(alphabet='a/*"\\,]} \n', max_size=4)
VALUES = st.recursive(
    WORDS | st.integers() | st.none(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=6,
)


@given(st.dictionaries(WORDS, VALUES, max_size=3), VALUES, st.sampled_from([None, 2, 4, "\t"]))
def test_removing_what_was_appended_gives_the_same_text(document, value, indent):
    text = json.dumps(document, indent=indent)
    longer = json_text.append(text, (), value, key="new")
    assert json.loads(longer) == {**document, "new": value}
    assert json_text.remove(longer, ("new",)) == text


@pytest.mark.parametrize("key", ["a", "b", "c"])
@pytest.mark.parametrize(
    "text",
    [
        '{ // one\n"a": 1, // two\n"b": "//" /* three */, "c": 3 // four\n}',
        '{ // one\n"a": 1, "b": "//", // two\n /* three */ // four\n "c": 3}',
    ],
)
def test_removing_a_member_leaves_the_others_and_every_comment(text, key):
    shorter = json_text.remove(text, (key,))
    assert json_text.parse(shorter) == {k: v for k, v in {"a": 1, "b": "//", "c": 3}.items() if k != key}
    assert all(comment in shorter for comment in ("// one", "// two", "/* three */", "// four"))


@pytest.mark.parametrize("text", ["[1 // note\n]", "[ // note\n]"])
def test_an_addition_does_not_fall_into_a_comment(text):
    longer = json_text.append(text, (), 2)
    assert json_text.parse(longer) == [*json_text.parse(text), 2]
    assert json_text.remove(longer, (len(json_text.parse(text)),)) == text
