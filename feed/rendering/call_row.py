"""Prepares a call's row. A page holds hundreds, and filters and comparisons in the template cost double."""

from typing import TypedDict

from django.utils.safestring import SafeString

from feed.domain.events import Status
from feed.domain.returned import shown_status
from feed.domain.test_runs import TestResult
from feed.domain.tools import ToolKind
from feed.rendering.call_body import body_of
from feed.rendering.partials import escaped
from feed.store.models import Session
from feed.store.rows import ItemRow
from feed.templatetags.formats import call_url, duration, row_url, status_mark, stopwatch


class CallRow(TypedDict):
    """Holds what `feed/_call_row.html` shows. A template finds a key faster than an attribute."""

    call: ItemRow
    mark: str
    tool: str
    argument: str
    remarks: list[tuple[str, str]]  # classes and text
    took: str
    error: str
    url: str
    body_url: str
    body: dict[str, object] | None


def row_of(call: ItemRow, session: Session, is_open: bool) -> CallRow:
    is_running = call.status == Status.IN_PROGRESS
    return {
        "call": call,
        "mark": status_mark(shown_status(call)),
        "tool": escaped(call.tool_name or "unknown"),
        "argument": escaped(call.argument),
        "remarks": _remarks(call),
        "took": stopwatch(call.ran_at or call.at) if is_running else SafeString(duration(call.duration_ms)),
        "error": "" if call.status == Status.SUCCESS else call.error_line,
        "url": call_url(session.key, call.client_id),
        "body_url": row_url(call.id, "call-body"),
        "body": body_of(call, session) if is_open else None,
    }


def _remarks(call: ItemRow) -> list[tuple[str, str]]:
    remarks = []
    if call.lines_added:
        remarks.append(("good mono", f"+{call.lines_added}"))
    if call.lines_removed:
        remarks.append(("bad mono", f"−{call.lines_removed}"))
    if call.risk:
        remarks.append(("bad", f"▲ {call.risk}"))
    if call.test_result == TestResult.FAILED:
        remarks.append(("bad", "tests fail"))
    elif call.test_result == TestResult.PASSED:
        remarks.append(("good", "some tests pass" if call.test_partial else "tests pass"))
    if call.status in (Status.DENIED, Status.INTERRUPTED) and not call.note.startswith(call.status):
        remarks.append(("warn", call.status))
    if call.status == Status.IN_PROGRESS and call.asked_at is not None and call.ran_at is None:
        remarks.append(("warn", "waits for you"))
    if call.note:
        remarks.append(("dim clip", call.note))
    elif _was_approved(call):  # an answer from the page leaves a note
        remarks.append(("dim clip", "approved in the terminal"))
    return remarks


def _was_approved(call: ItemRow) -> bool:
    if call.asked_at is None or call.tool_kind == ToolKind.QUESTION:
        return False
    # Not any failure: some clients report a refusal as one.
    return call.status == Status.SUCCESS or (
        call.ran_at is not None and call.status in (Status.IN_PROGRESS, Status.FAILURE)
    )
