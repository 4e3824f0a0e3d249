"""Keeps a row for each commit, push and pull request, and the session's counts of them."""

from collections.abc import Sequence

from feed.domain.commands.outcomes import CommandOutcome, OutcomeKind, pull_requests_named
from feed.domain.events import Event
from feed.store import sql
from feed.store.rows import ItemRow
from feed.store.write.workspace import Workspace

_INSERT = "INSERT INTO feed_outcome (session_id, item_id, at, kind, name, subject) VALUES (?, ?, ?, ?, ?, ?)"
_MADE = "SELECT kind, name FROM feed_outcome WHERE session_id = ? ORDER BY at, id"


def gather(work: Workspace, events: Sequence[Event]) -> None:
    """Adds the pull requests that the client itself names."""
    rows = [
        (work.session.id, None, event.at, kind.value, name, subject)
        for event in events
        if event.pull_request
        for kind, name, subject in pull_requests_named(event.pull_request)
    ]
    if rows:
        sql.execute_many(_INSERT, rows)
        _count(work)


def replace_outcomes(
    work: Workspace, old: ItemRow | None, new: ItemRow | None, made: Sequence[CommandOutcome]
) -> None:
    session = work.session
    had_any = bool(old and old.has_outcomes)
    if old and had_any:
        sql.execute("DELETE FROM feed_outcome WHERE session_id = ? AND item_id = ?", (session.id, old.id))
    if new and made:
        rows = [(session.id, new.id, new.at, kind.value, name, subject) for kind, name, subject in made]
        sql.execute_many(_INSERT, rows)
    if had_any or made:
        _count(work)


def _count(work: Workspace) -> None:
    session = work.session
    made = sql.fetch(_MADE, (session.id,))
    commits = [kind for kind, _ in made if kind in (OutcomeKind.COMMIT, OutcomeKind.AMEND)]
    session.commit_count = len(commits) - commits[1:].count(OutcomeKind.AMEND)
    session.push_count = sum(kind == OutcomeKind.PUSH for kind, _ in made)
    session.pull_request_count = len({name for kind, name in made if kind == OutcomeKind.PULL_REQUEST})
