import pytest

from feed.domain import clock
from tests.events import at


@pytest.fixture
def set_clock(time_machine):
    """Stops the clock at so many seconds after `tests.events.START`: at first, 100."""

    def move(seconds):
        time_machine.move_to(clock.to_datetime(at(seconds)), tick=False)

    move(100)
    return move
