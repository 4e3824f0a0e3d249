"""How a call ended, in the terms that several clients share."""

from typing import NamedTuple

from feed.domain.events import Status

LAUNCHED = "Started in the background."  # in place of what the model is told about a subagent


class CallResult(NamedTuple):
    """The fields of a call's end, named as in `Event`."""

    status: Status
    output: str
    note: str = ""


def exited(code: object, output: str) -> CallResult:
    """Judges a command by its exit code. Without one, how it ended is not known."""
    if type(code) is not int:
        return CallResult(Status.UNKNOWN, output)
    if code:
        return CallResult(Status.FAILURE, output, f"exit code {code}")
    return CallResult(Status.SUCCESS, output)
