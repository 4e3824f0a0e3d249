"""Short ways to write events in tests. Times are seconds after `START`."""

from datetime import UTC, datetime

from feed.domain import clock
from feed.domain.events import Channel, Event, Kind, Status

START = clock.from_datetime(datetime(2026, 3, 2, 9, tzinfo=UTC))


def at(seconds):
    return START + round(seconds * clock.SECOND)


def event(kind, seconds=0, **fields):
    common = {"source": "claude-code", "channel": Channel.HOOK, "session_id": "s1", "cwd": "/code/shop"}
    return Event(kind=kind, at=at(seconds), **common | fields)


def prompt(seconds, text="Fix the cart", **fields):
    return event(Kind.PROMPT, seconds, text=text, **fields)


def start(seconds, call_id, tool_name="Bash", input=None, **fields):
    return event(Kind.CALL_START, seconds, id=call_id, tool_name=tool_name, input=input, **fields)


def end(seconds, call_id, status=Status.SUCCESS, **fields):
    return event(Kind.CALL_END, seconds, id=call_id, status=status, **fields)


def call(seconds, call_id, tool_name="Bash", input=None, status=Status.SUCCESS, output="", **fields):
    """Both events of a call that takes a tenth of a second."""
    return [
        start(seconds, call_id, tool_name, input, **fields),
        end(seconds + 0.1, call_id, status, output=output, **fields),
    ]
