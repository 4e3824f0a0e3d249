"""A session's findings. Loops are stored; the others depend on the present, and are worked out here."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from posixpath import basename

import orjson

from feed.domain import clock
from feed.domain.findings import CONFLICT_WINDOW, FindingKind, quoted, tested_folder
from feed.domain.state import LIVE_STATES, State
from feed.domain.test_runs import TestResult
from feed.store.models import Agent, Edit, Finding, Item, Session

_MOST_PROOFS = 10


@dataclass(frozen=True, slots=True)
class Found:
    kind: FindingKind
    message: str  # a command or a path in it stands between backticks
    at: int  # when it first held
    live: bool  # it needs a person now
    calls: list[tuple[str, str]]  # the proof, as session and call ids


def for_sessions(sessions: Iterable[Session]) -> dict[int, list[Found]]:
    """The findings of each session, by its row id."""
    by_id = {session.pk: session for session in sessions}
    found: dict[int, list[Found]] = {session_id: [] for session_id in by_id}
    for find in (_loops, _conflicts, _at_the_finish):
        for session_id, finding in find(by_id):
            found[session_id].append(finding)
    return found


def _loops(sessions: dict[int, Session]) -> Iterator[tuple[int, Found]]:
    for row in Finding.objects.filter(session_id__in=sessions).order_by("at"):
        session = sessions[row.session_id]
        live = row.live and session.state in LIVE_STATES
        if live and row.agent_id:
            live = Agent.objects.filter(session=session, key=row.agent_id, running=True).exists()
        calls = [(session.key, call_id) for call_id in orjson.loads(row.evidence)]
        yield session.pk, Found(FindingKind(row.kind), row.message, row.at, live, calls)


def _conflicts(sessions: dict[int, Session]) -> Iterator[tuple[int, Found]]:
    if not any(session.files_changed and session.state in LIVE_STATES for session in sessions.values()):
        return
    since = clock.now() - CONFLICT_WINDOW
    rivals = Session.objects.filter(last_event_at__gte=since, state__in=LIVE_STATES, files_changed__gt=0)
    live = {session.pk: session for session in rivals.only("key", "title", "machine", "person")}
    # A path that is not absolute could be anywhere.
    edits = Edit.objects.filter(session_id__in=live, at__gte=since, path__startswith="/")
    editors: defaultdict[tuple[str, str, str], list[int]] = defaultdict(list)
    for session_id, path in edits.values_list("session_id", "path").distinct().order_by("path", "session_id"):
        editors[live[session_id].person, live[session_id].machine, path].append(session_id)

    shared: defaultdict[tuple[int, int], list[str]] = defaultdict(list)
    for (_, _, path), session_ids in editors.items():
        for ours in sessions.keys() & session_ids:
            for theirs in set(session_ids) - {ours}:
                shared[ours, theirs].append(path)
    for (ours, theirs), paths in shared.items():
        yield ours, _conflict(live[ours], live[theirs], paths, since)


def _conflict(ours: Session, theirs: Session, paths: Sequence[str], since: int) -> Found:
    calls = []
    began = []
    for session in (ours, theirs):
        edits = Edit.objects.filter(session=session, path__in=paths[:_MOST_PROOFS])
        began.append(edits.earliest("at").at)
        latest = edits.filter(at__gte=since).order_by("-at").values_list("item__client_id", flat=True)
        calls += [(session.key, call_id) for call_id in latest[:1]]
    more = f" and {len(paths) - 1} more" if len(paths) > 1 else ""
    rival = (theirs.title or theirs.key).replace("`", "'")
    message = f"{quoted(basename(paths[0]))}{more} also edited by “{rival}”"
    return Found(FindingKind.CONFLICT, message, max(began), True, calls)


def _at_the_finish(sessions: dict[int, Session]) -> Iterator[tuple[int, Found]]:
    doubtful = {
        session.test_item: session
        for session in sessions.values()
        if session.state in (State.FINISHED, State.ENDED)
        and (session.test_result == TestResult.FAILED or session.edited_after_tests)
    }
    for test in Item.objects.filter(pk__in=[pk for pk in doubtful if pk]).only("client_id", "argument", "at"):
        session = doubtful[test.pk]
        if session.test_result == TestResult.FAILED:
            proof = [(session.key, test.client_id)]
            message = f"The last test run failed: {quoted(test.argument)}"
            yield session.pk, Found(FindingKind.FAILING_TESTS, message, test.at, False, proof)
        if session.edited_after_tests:
            yield session.pk, _untested_edits(session, test)


def _untested_edits(session: Session, test: Item) -> Found:
    later = Edit.objects.filter(session=session, at__gt=test.at, path__startswith=tested_folder(session.cwd))
    edits = dict(later.order_by("at").values_list("item__client_id", "at")[:_MOST_PROOFS])
    proof = [(session.key, call_id) for call_id in (test.client_id, *edits)]
    message = f"Files were edited after the last test run, {quoted(test.argument)}"
    return Found(FindingKind.UNTESTED_EDITS, message, min(edits.values(), default=test.at), False, proof)
