"""What a session's calls did to its code: the files that they changed, and what its test runs say."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from feed.domain import paths
from feed.domain.call_facts import EditedFile
from feed.domain.commands.writes import ChangeLevel
from feed.domain.conflicts import CONFLICT_WINDOW
from feed.domain.digests import digest
from feed.domain.verdict import RUNS_CONSIDERED, StoredRun, deciding_run
from feed.store import sql
from feed.store.rows import ItemRow
from feed.store.write.workspace import Workspace

_ITEM_EDITS = "FROM feed_edit WHERE session_id = ? AND at = ? AND item_id = ?"
_OF_FILE = "SELECT at, id, session_id, agent_id, shared FROM feed_edit WHERE file = ?"
_AROUND = " UNION ALL ".join(
    f"SELECT * FROM ({_OF_FILE} AND {where}) edits"
    for where in ("at < ? ORDER BY at DESC, id DESC LIMIT 2", "at = ?", "at > ? ORDER BY at, id LIMIT 2")
)
_RUNS = f"""
    SELECT id, at, test_result, test_scope FROM feed_item WHERE session_id = ? AND test_result > ''
    ORDER BY at DESC, key DESC LIMIT {RUNS_CONSIDERED}
"""
_LAST_COMMIT = """
    SELECT MAX(item.at) FROM feed_outcome outcome JOIN feed_item item ON item.id = item_id
    WHERE outcome.session_id = ? AND outcome.kind = 'commit' AND risk = ''
"""
_LAST_EDIT = "SELECT MAX(code_edited_at) FROM feed_item WHERE session_id = ? AND code_edited_at IS NOT NULL"


class _Neighbour(NamedTuple):
    at: int
    id: int
    session_id: int
    agent_id: str
    shared: bool


def replace_edits(
    work: Workspace, old: ItemRow | None, new: ItemRow | None, edits: Sequence[EditedFile]
) -> None:
    session = work.session
    if old and old.change >= ChangeLevel.FILES:
        removed_rows = sql.fetch(
            f"SELECT path, added, removed, file {_ITEM_EDITS}", (session.id, old.at, old.id)
        )
        sql.execute(f"DELETE {_ITEM_EDITS}", (session.id, old.at, old.id))
        session.files_changed -= sum(not _was_edited(work, path) for path in {row[0] for row in removed_rows})
        session.lines_added -= sum(row[1] for row in removed_rows)
        session.lines_removed -= sum(row[2] for row in removed_rows)
        for file in {row[3] for row in removed_rows} - {None}:
            _mark_shared(file, old.at)
    if new is None:
        return
    for edit in edits:
        session.files_changed += not _was_edited(work, edit.path)
        session.lines_added += edit.added
        session.lines_removed += edit.removed
        _insert(new, edit)


def _was_edited(work: Workspace, path: str) -> bool:
    found = sql.fetch(
        "SELECT 1 FROM feed_edit WHERE session_id = ? AND path = ? LIMIT 1", (work.session.id, path)
    )
    return bool(found)


def _insert(call: ItemRow, edit: EditedFile) -> None:
    identity = paths.identity(edit.path)
    file = digest(identity) if identity else None
    row = {
        "session_id": call.session_id,
        "item_id": call.id,
        "agent_id": call.agent_id,
        "path": edit.path,
        "at": call.at,
        "added": edit.added,
        "removed": edit.removed,
        "skips": edit.skips,
        "file": file,
        "shared": False,
    }
    statement = f"INSERT INTO feed_edit ({', '.join(row)}) VALUES ({sql.placeholders(len(row))})"
    sql.execute(statement, tuple(row.values()))
    if file is not None:
        _mark_shared(file, call.at)


def _mark_shared(file: int, at: int) -> None:
    """Keeps `Edit.shared` right for the edits of a file at this time, and for their neighbours."""
    edits = sorted(map(_Neighbour._make, sql.fetch(_AROUND, (file, at) * 3)))
    shared = {
        edit.id
        for first, second in pairwise(edits)
        if (first.session_id, first.agent_id) != (second.session_id, second.agent_id)
        and second.at - first.at <= CONFLICT_WINDOW
        for edit in (first, second)
    }
    # The outermost two are fetched only as their neighbours' neighbours.
    outermost = [edit for edit in edits if edit.at < at][:-1] + [edit for edit in edits if edit.at > at][1:]
    for edit in edits:
        if edit not in outermost and bool(edit.shared) != (edit.id in shared):
            sql.execute("UPDATE feed_edit SET shared = ? WHERE id = ?", (edit.id in shared, edit.id))


def judge_tests(work: Workspace) -> None:
    """Finds the run that decides the verdict, and whether code was edited after it."""
    session = work.session
    has_tested = session.test_item is not None
    if not any(
        row.test_result or row.has_outcomes or (has_tested and row.code_edited_at)
        for row in work.changed_rows()
    ):
        return
    runs = [StoredRun.from_stored(*row) for row in work.fetch(_RUNS)]
    was_refused = any(run.refused_a_commit for run in runs)
    committed_at = (was_refused and work.fetch(_LAST_COMMIT)[0][0]) or 0
    edited_at = work.fetch(_LAST_EDIT)[0][0] or 0
    run = deciding_run(runs, edited_at, committed_at)
    session.test_item = run.item_id if run else None
    session.test_result = run.result if run else ""
    session.test_partial = bool(run and run.scope.picked)
    session.edited_after_tests = bool(run and run.at < edited_at)
