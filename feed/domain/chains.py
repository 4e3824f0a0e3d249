"""What a tool chain's header says: which tools, how long, and how it went."""

from collections import Counter
from collections.abc import Iterable
from enum import StrEnum
from typing import Protocol

from feed.domain.events import Status
from feed.domain.pairing import pair_tool_events

__all__ = [
    "ChainStatus",
    "ToolPair",
    "chain_status",
    "chain_tool_summary",
    "chain_total_duration",
    "pair_tool_events",
]


class ToolPair(Protocol):
    @property
    def tool_name(self) -> str: ...
    @property
    def duration_ms(self) -> int | None: ...
    @property
    def status(self) -> str: ...


class ChainStatus(StrEnum):
    IN_PROGRESS = "in_progress"
    HAS_FAILURES = "has_failures"
    MIXED = "mixed"  # nothing runs or failed, but something was denied, interrupted or is unknown
    SUCCESS = "success"


def chain_tool_summary(pairs: Iterable[ToolPair]) -> str:
    """Such as "Read x3, Edit": the most used tool first, then by name."""
    counts = Counter(pair.tool_name for pair in pairs)
    ranked = sorted(counts, key=lambda name: (-counts[name], name.casefold(), name))
    return ", ".join(name if counts[name] == 1 else f"{name} x{counts[name]}" for name in ranked)


def chain_total_duration(pairs: Iterable[ToolPair]) -> int | None:
    """The sum of the known durations in milliseconds, or None if none is known."""
    known = [pair.duration_ms for pair in pairs if pair.duration_ms is not None]
    return sum(known) if known else None


def chain_status(pairs: Iterable[ToolPair]) -> ChainStatus:
    statuses = {pair.status for pair in pairs}
    if Status.IN_PROGRESS in statuses:
        return ChainStatus.IN_PROGRESS
    if Status.FAILURE in statuses:
        return ChainStatus.HAS_FAILURES
    return ChainStatus.SUCCESS if statuses <= {Status.SUCCESS} else ChainStatus.MIXED
