"""A session's findings. Loops are stored; the others depend on the present, and are worked out here."""

from collections.abc import Iterable, Iterator

import orjson

from feed.domain.findings import FindingKind, Found, quoted, tested_folder
from feed.domain.state import LIVE_STATES, State
from feed.domain.test_runs import TestResult
from feed.store import conflicts
from feed.store.models import Agent, Edit, Finding, Item, Session

_MOST_PROOFS = 10


def for_sessions(sessions: Iterable[Session]) -> dict[int, list[Found]]:
    """The findings of each session, by its row id."""
    by_id = {session.pk: session for session in sessions}
    found: dict[int, list[Found]] = {session_id: [] for session_id in by_id}
    for find in (_loops, conflicts.find, _at_the_finish):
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
