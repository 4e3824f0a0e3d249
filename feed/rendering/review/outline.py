"""Prepares the review's outline: a line for each turn."""

from collections.abc import Sequence
from typing import TypedDict

from django.utils.safestring import SafeString

from feed.domain.items import ItemKind
from feed.domain.text import counted
from feed.domain.time_axis import TimeAxis
from feed.rendering import evidence, wording
from feed.rendering.evidence import Mark
from feed.rendering.partials import escaped
from feed.store.models import Session
from feed.store.read.turns import Called, Turn
from feed.templatetags.formats import duration

_STOPS: dict[str, Mark] = {
    ItemKind.INTERRUPT: Mark("interrupted", "warn"),
    ItemKind.TURN_ERROR: Mark("API error", "bad"),
}


class OutlineLine(TypedDict):
    """Holds numbers as safe text, which a template writes several times faster."""

    item_id: str
    at: str
    left: str  # where the turn begins on the timeline, as a percentage
    title: str
    took: str
    calls: Sequence[Called]
    marks: list[Mark]
    compacted: bool


def of(session: Session, turns: Sequence[Turn], axis: TimeAxis) -> list[OutlineLine]:
    return [
        {
            "item_id": SafeString(turn.first.id),
            "at": SafeString(turn.first.at),
            "left": SafeString(f"{axis.percent(turn.first.at):.2f}"),
            "title": escaped(turn.title or "No prompt was recorded"),
            "took": SafeString(duration(turn.ms or None)),
            "calls": turn.calls,
            "marks": _marks(session, turn),
            "compacted": turn.compacted,
        }
        for turn in turns
    ]


def _marks(session: Session, turn: Turn) -> list[Mark]:
    marks = [Mark(counted(turn.files, "file"))] if turn.files else []
    if run := turn.test_run:
        marks.append(Mark(*wording.verdict(turn.verdict, run.result, bool(run.scope.picked))))
    marks += evidence.furthest(session, turn.outcomes)
    return marks + ([_STOPS[turn.stopped_by]] if turn.stopped_by else [])
