"""A session's turns: each prompt, and what came of it up to the next."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple, TypeVar

from feed.clients.report import COMPACTED
from feed.domain import prompts
from feed.domain.digests import digest
from feed.domain.items import ItemKind
from feed.domain.spans import TimedItem, TimedItems
from feed.domain.text import one_line
from feed.domain.verdict import StoredRun, Verdict, deciding_run, verdict_of
from feed.store.models import Session
from feed.store.read import queries
from feed.store.read.outcomes import Made, Outcomes
from feed.store.write import bodies
from feed.store.write.workspace import MARKERS

_WORK = (ItemKind.CALL, ItemKind.MESSAGE)
_STOPS = (ItemKind.INTERRUPT, ItemKind.TURN_ERROR)
_LONGEST_TITLE = 200

_EDITS = "feed_edit WHERE session_id = ? ORDER BY at"
_ITEMS = "feed_item WHERE session_id = ?"
_CODE_EDITS = f"{_ITEMS} AND code_edited_at IS NOT NULL ORDER BY code_edited_at"
_TEST_RUNS = f"{_ITEMS} AND test_result > '' ORDER BY at, key"
_PROMPTS = f"{_ITEMS} AND {MARKERS} AND kind = 'prompt'"
_COMPACTIONS = f"""
    {_ITEMS} AND {MARKERS} AND kind = 'notice' AND output = {digest(COMPACTED)} AND LENGTH(agent_id) = 0
    ORDER BY at
"""

_T = TypeVar("_T")


class Called(NamedTuple):
    """What a chain's summary needs of a call."""

    tool_name: str


_called = lru_cache(maxsize=256)(Called)


class Turn(NamedTuple):
    """Its calls and time are the main agent's. Its files, tests and outcomes are also its subagents'."""

    first: TimedItem  # its prompt, unless the record begins in the middle of it
    title: str
    calls: list[Called]
    ms: int
    stopped_by: str  # the kind of an interrupt or an error that nothing followed
    compacted: bool
    files: int
    test_run: StoredRun | None  # the one of its own runs that decides
    verdict: Verdict
    outcomes: Outcomes


def of_session(session: Session, main_lane: TimedItems, outcomes: Outcomes) -> list[Turn]:
    kinds, tools, spent = (main_lane.columns[name] for name in ("kind", "tool_name", "ms"))
    places = _first_places(kinds)
    starts = [main_lane.columns["at"][place] for place in places]

    def by_turn(times: Sequence[int], values: list[_T]) -> list[list[_T]]:
        """Cuts values, which are in order of time, at the turns' starts. The first also gets earlier ones."""
        cuts = [bisect_left(times, start) for start in starts[1:]]
        return [values[start:end] for start, end in pairwise([0, *cuts, len(values)])]

    def made_by_turn(made: list[Made]) -> list[list[Made]]:
        return by_turn([each.at for each in made], made)

    titles = _titles(session)
    compactions = by_turn(*queries.columns(["at", "id"], _COMPACTIONS, session.pk))
    paths = by_turn(*queries.columns(["at", "path"], _EDITS, session.pk))
    [edit_times] = queries.columns(["code_edited_at"], _CODE_EDITS, session.pk)
    edits = by_turn(edit_times, edit_times)
    stored_runs = queries.columns(["id", "at", "test_result", "test_scope"], _TEST_RUNS, session.pk)
    runs = by_turn(stored_runs[1], list(map(StoredRun.from_stored, *stored_runs)))
    commits, pushes, requests = map(made_by_turn, (outcomes.commits, outcomes.pushes, outcomes.pull_requests))

    def turn(number: int, start: int, end: int) -> Turn:
        first = main_lane[start]
        edited_at = max(edits[number], default=0)
        committed_at = max((commit.at for commit in commits[number] if not commit.is_risky), default=0)
        run = deciding_run(runs[number][::-1], edited_at, committed_at)
        last = next((kind for kind in reversed(kinds[start:end]) if kind in _WORK + _STOPS), "")
        return Turn(
            first=first,
            title=titles.get(first.id, ""),
            calls=[_called(tools[place]) for place in range(start, end) if kinds[place] == "call"],
            ms=sum(spent[start:end]),
            stopped_by=last if last in _STOPS else "",
            compacted=bool(compactions[number]),
            files=len(set(paths[number])),
            test_run=run,
            verdict=verdict_of(run.result, run.at < edited_at) if run else Verdict.NONE,
            outcomes=Outcomes(commits[number], pushes[number], requests[number]),
        )

    return [turn(number, *bounds) for number, bounds in enumerate(pairwise([*places, len(main_lane)]))]


def _first_places(kinds: Sequence[str]) -> list[int]:
    """Finds where in the lane each turn begins: at a prompt, or at work that no recorded prompt asked for."""
    prompted = [place for place, kind in enumerate(kinds) if kind == "prompt"]
    unprompted = kinds[: prompted[0]] if prompted else kinds
    return [place for place, kind in enumerate(unprompted) if kind in _WORK][:1] + prompted


def _titles(session: Session) -> dict[int, str]:
    """Words each prompt in one line, by its row id."""
    digests = dict(zip(*queries.columns(["id", "output"], _PROMPTS, session.pk), strict=True))
    texts = bodies.read((session.pk, body) for body in digests.values())
    return {
        item_id: one_line(prompts.request_in(texts.get((session.pk, body), "")), _LONGEST_TITLE)
        for item_id, body in digests.items()
    }
