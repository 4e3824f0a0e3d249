from types import SimpleNamespace

import pytest

from feed.domain.overlap import elapsed_ms


def ran(asked_ms, ended_ms, duration_ms):
    ended_at = None if ended_ms is None else ended_ms * 1000
    return SimpleNamespace(at=asked_ms * 1000, ended_at=ended_at, duration_ms=duration_ms)


@pytest.mark.parametrize(
    ("calls", "expected"),
    [
        pytest.param([ran(0, 100, 100), ran(0, 100, 100)], 100, id="side by side"),
        pytest.param([ran(0, 100, 100), ran(50, 150, 100)], 150, id="in part"),
        pytest.param([ran(0, 500, 500), ran(10, 20, 10), ran(30, 90, 60)], 500, id="inside a long one"),
        pytest.param([ran(0, 10, 10), ran(0, 10, 10), ran(9000, 9005, 5)], 15, id="thinking is left out"),
        pytest.param([ran(0, 100, 100), ran(100, 200, 100)], None, id="one after another"),
        pytest.param([ran(0, 100, 100), ran(0, 200, 100)], None, id="asked together, run in turn"),
        pytest.param([ran(0, 2, 100), ran(3, 5, 100)], None, id="reported late, in turn"),
        pytest.param([ran(0, 1000, 1000), ran(999, 1999, 1000)], None, id="by a rounding error"),
        pytest.param([ran(0, 100, 100), ran(0, None, None)], None, id="one still runs"),
        pytest.param([], None, id="none"),
    ],
)
def test_elapsed_time_is_given_only_where_calls_ran_side_by_side(calls, expected):
    assert elapsed_ms(calls) == expected
