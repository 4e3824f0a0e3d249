import sqlite3
from contextlib import closing

import pytest


@pytest.fixture
def unreadable(running):
    """Looks up what the running server has noted about a place: (count, line, cause), or None."""

    def look_up(place):
        with closing(sqlite3.connect(running.data / "observatory.sqlite3")) as database:
            query = "SELECT count, line, cause FROM feed_unreadable WHERE place = ?"
            return database.execute(query, [str(place)]).fetchone()

    return look_up
