"""Lays spans out on a line, folding the gaps in which no agent worked and the bulk of a very long span."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from feed.domain.clock import MILLISECOND, SECOND
from feed.domain.spans import TimedItems, TimeSpan

_COLUMNS = 160
_SHORTEST_GAP = SECOND
_GAP_SHARE = 0.008  # of the working time, for each gap
_ALL_GAPS_SHARE = 0.15
# A prompt that waited overnight would leave no room for the work. Spans up to either size keep their scale.
_LONG_MS = 300_000
_LONG_SHARE = 0.1


class Scale(NamedTuple):
    briefest_ms: float  # that is worth drawing by itself, so that any lane has a few hundred spans at most
    longest: float  # that is drawn in full


def scale_for(lanes: Iterable[TimedItems]) -> Scale:
    busiest = max(sum([ms if ms < _LONG_MS else _LONG_MS for ms in lane.columns["ms"]]) for lane in lanes)
    return Scale(busiest / _COLUMNS, max(_LONG_MS, _LONG_SHARE * busiest) * MILLISECOND)


class TimeAxis:
    def __init__(self, spans: Sequence[TimeSpan], longest: float) -> None:
        self.longest = longest
        changes = Counter(span.start for span in spans)
        changes.subtract(span.end for span in spans)
        self._times = sorted(changes)
        self._offsets = [0.0]
        lengths = list(self._lengths(changes))
        gap_share = min(_GAP_SHARE, _ALL_GAPS_SHARE / max(lengths.count(None), 1))
        gap = gap_share * sum(filter(None, lengths))
        for length in lengths:
            self._offsets.append(self._offsets[-1] + (length or gap))

    def percent(self, at: int) -> float:
        after = bisect_right(self._times, at)
        if after in (0, len(self._times)):
            return 100.0 if after else 0.0
        start, end = self._times[after - 1 : after + 1]
        left, right = self._offsets[after - 1 : after + 1]
        return 100 * (left + (right - left) * (at - start) / (end - start)) / (self._offsets[-1] or 1)

    def _lengths(self, changes: Counter[int]) -> Iterator[float | None]:
        """Yields how long to draw the time from each change to the next, or None for a gap."""
        at_work = 0
        for start, end in pairwise(self._times):
            at_work += changes[start]
            yield min(end - start, self.longest) if at_work or end - start < _SHORTEST_GAP else None
