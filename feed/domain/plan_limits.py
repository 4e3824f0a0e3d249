"""How much of a subscription's allowance is used, as a client reports it.

A `PLAN_LIMIT` event's `input` is `{"windows": [the fields of a Window]}`, and its `title` names the limit.
"""

from typing import Any, NamedTuple

from feed.domain import clock

FRESH_FOR = 15 * clock.MINUTE  # after that, work elsewhere may have used more

_LONGEST_MINUTES = 366 * 24 * 60
_YEAR_9000 = 7030 * 365 * clock.DAY


class LimitWindow(NamedTuple):
    minutes: int
    used_percent: float
    resets_at: int

    @property
    def length(self) -> str:
        """Names its length, such as 5h or 7d."""
        for minutes, unit in ((24 * 60, "d"), (60, "h")):
            if self.minutes >= minutes:
                return f"{round(self.minutes / minutes)}{unit}"
        return f"{self.minutes}m"


def windows_in(reported: Any) -> list[LimitWindow]:
    """Picks out the well-formed windows."""
    found = []
    for window in reported if isinstance(reported, list) else ():
        match window:
            case {
                "minutes": int(minutes),
                "used_percent": int(used) | float(used),
                "resets_at": int(resets_at),
            }:
                if 0 < minutes <= _LONGEST_MINUTES and used >= 0 and 0 < resets_at < _YEAR_9000:
                    found.append(LimitWindow(minutes, min(used, 100), resets_at))
    return found
