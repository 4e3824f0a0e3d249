import pytest
from hypothesis import given
from hypothesis import strategies as st

from feed.domain import text


@pytest.mark.parametrize(
    ("recorded", "kept"),
    [
        ("a\x00b", "ab"),
        ("a\ud83db", "a\ufffdb"),
        ("\x1b[1;31mred\x1b[0m\x1b[2K", "red"),
        ("\x1b]8;;https://example.com\x1b\\link\x1b]8;;\x07", "link"),
        ("\x1b]0;never closed\nnext", "]0;never closed\nnext"),
        ("tab\tline\r\n税 🎉", "tab\tline\r\n税 🎉"),
    ],
)
def test_cleaning_keeps_only_readable_text(recorded, kept):
    assert text.clean(recorded) == kept


@given(st.text(alphabet="\x1b[]0;m\x07\x00\ud800a\n"))
def test_cleaning_twice_changes_nothing(recorded):
    assert text.clean(text.clean(recorded)) == text.clean(recorded)


def test_a_cut_keeps_both_ends_and_says_how_much_went():
    head, marker, tail = text.cut("H" * 5000 + "T" * 5000, 1000).split("\n")
    assert (set(head), set(tail)) == ({"H"}, {"T"})
    assert marker == f"[… {10_000 - len(head) - len(tail):,} characters cut …]"
    assert len(head + marker + tail) + 2 <= 1000


def test_one_line_folds_white_space_and_marks_a_cut():
    assert text.one_line("\n  a\n\tb  ", 10) == "a b"
    assert text.one_line("abcdefghijk", 5) == "abcd…"
    assert text.one_line("a" + " " * 100 + "b", 5) == "a…"
