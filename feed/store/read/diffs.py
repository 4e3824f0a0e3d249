"""A session's successful edits, gathered by file."""

import json
from typing import NamedTuple

from django.db.models import Case, Count, Sum, When

from feed.clients import registry
from feed.domain.edits import DiffLine, as_applied
from feed.store.models import Edit, Item, Session
from feed.store.write import bodies


class ChangedFile(NamedTuple):
    path: str
    edits: int
    added: int
    removed: int


class CallDiff(NamedTuple):
    call: Item
    lines: list[DiffLine]


def changed_files(session: Session, offset: int, limit: int) -> list[ChangedFile]:
    """Lists them by path, with those outside the session's folder last."""
    is_outside = Case(When(path__startswith=session.cwd, then=0), default=1)
    totals = (
        Edit.objects.filter(session=session)
        .values_list("path")
        .annotate(Count("item", distinct=True), Sum("added"), Sum("removed"))
        .order_by(is_outside, "path")
    )
    return [ChangedFile(*row) for row in totals[offset : offset + limit]]


def changes_to(session: Session, path: str, offset: int, limit: int) -> list[CallDiff]:
    """Lists the calls that changed a file, oldest first, each with its diff."""
    edited = Edit.objects.filter(session=session, path=path).values("item")
    calls = list(Item.objects.filter(pk__in=edited).order_by("at", "key")[offset : offset + limit])
    inputs = bodies.read((session.pk, body) for call in calls for body in (call.input, call.patch))
    # A call has one row for each of its edits, in their order, and only the row knows the whole path.
    rows = Edit.objects.filter(session=session, at__in=[call.at for call in calls]).order_by("pk")
    changes = []
    for call in calls:
        tool_input = json.loads(inputs.get((session.pk, call.input), "null"))
        asked = registry.tool_use(session.source, call.tool_name, tool_input).edits
        edits = as_applied(asked, inputs.get((session.pk, call.patch), ""))
        paths = [row.path for row in rows if row.item_id == call.pk]
        to_path = [edit for edit, its_path in zip(edits, paths, strict=False) if its_path == path]
        changes.append(CallDiff(call, [line for edit in to_path for line in edit.lines]))
    return changes
