from urllib.parse import unquote

from hypothesis import example, given
from hypothesis import strategies as st

from feed.domain import addresses


@given(st.text(".~/%a", min_size=1, max_size=5))
@example(".")
@example("..")
@example("..~")
def test_every_id_has_a_segment_that_clients_keep_and_that_leads_back_to_it(key):
    segment = addresses.segment(key)
    assert "/" not in segment
    assert unquote(segment) not in (".", "..")
    assert addresses.session_key(unquote(segment)) == key


def test_other_ids_are_only_percent_encoded():
    assert [addresses.segment(key) for key in ("...", "a~", "a/..")] == ["...", "a~", "a%2F.."]
