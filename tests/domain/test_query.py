from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
import time_machine
from hypothesis import given
from hypothesis import strategies as st

from feed.domain import clock, excerpts, words
from feed.domain.query import Phrase, parse


def marked(text, query):
    pieces = excerpts.excerpt(text, parse(query).phrases)
    return "".join(f"[{piece.text}]" if piece.marked else piece.text for piece in pieces)


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("2026-01-20", "2026-01-20T08:00"),
        ("2026-01-20T10:30Z", "2026-01-20T10:30"),
        ("today", "2026-01-24T08:00"),
        ("yesterday", "2026-01-23T08:00"),
        ("2h", "2026-01-25T02:08"),
        ("1w", "2026-01-18T04:08"),
    ],
)
def test_reads_dates_in_the_viewers_zone(value, expected):
    with time_machine.travel(datetime(2026, 1, 25, 4, 8, tzinfo=UTC), tick=False):
        query = parse(f"after:{value}", ZoneInfo("America/Los_Angeles"))
    assert clock.to_iso(query.after).startswith(expected)


def test_a_filter_with_a_bad_value_is_text_and_says_why():
    query = parse("status:500")
    assert query.phrases == [Phrase(("status", "500"))]
    assert "failure" in query.hints[0]


def test_a_filter_without_a_value_yet_changes_nothing():
    assert parse("cart tool:") == parse("cart")


@pytest.mark.parametrize(
    ("text", "query", "expected"),
    [
        ("one\ntwo Cart, carts\nthree", "cart", "two [Cart], carts three"),
        ("open src/cart.py now", "cart.py src", "open [src]/[cart.py] now"),
        ("a cart\ntotal", '"cart total" total', "a [cart total]"),
        ("Größe → café crème", "cafe grosse", "[Größe] → [café] crème"),
        ("un cafe\u0301 noir", "cafe", "un [cafe\u0301] noir"),
        ("购物车总价不对", "总价", "购物车[总价]不对"),
        ("the migrations", "migrat*", "the [migrat]ions"),
        ("nothing", "cart", ""),
    ],
)
def test_marks_the_matching_words_as_they_were_written(text, query, expected):
    assert marked(text, query) == expected


@pytest.mark.parametrize("filler", ["word ", "总价", "ß "])
def test_an_excerpt_of_a_long_line_is_short_and_holds_the_match(filler):
    shown = marked(f"{filler * 5000} needle {filler * 5000}", "needle")
    assert "[needle]" in shown
    assert (shown[0], shown[-1], len(shown) < 300) == ("…", "…", True)


@given(st.text(max_size=40))
def test_every_word_of_a_text_can_be_marked_in_it(text):
    for word in words.split(text):
        assert any(piece.marked for piece in excerpts.excerpt(text, [Phrase((word,))]))
