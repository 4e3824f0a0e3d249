"""Works out all that is stored of a call beside its events' own fields. It needs no database."""

from collections.abc import Sequence
from typing import NamedTuple

import orjson

from feed.domain import paths
from feed.domain.call_effects import effects_of_call, result_of
from feed.domain.commands.outcomes import CommandOutcome
from feed.domain.commands.writes import ChangeLevel
from feed.domain.edits import FileEdit
from feed.domain.error_lines import error_line
from feed.domain.events import Status
from feed.domain.items import Call
from feed.domain.skips import skips_added
from feed.domain.text import one_line
from feed.domain.tools import ToolUse

_LONGEST_STEP = 120


class EditedFile(NamedTuple):
    path: str
    added: int
    removed: int
    skips: int


class CallFacts(NamedTuple):
    columns: dict[str, str | int | None]  # of its `Item`, which explains them
    files: Sequence[EditedFile] = ()
    outcomes: Sequence[CommandOutcome] = ()


class PreparedCall(NamedTuple):
    """A call's facts, worked out ahead of the writer. They hold if it finds the same call and project."""

    call: Call
    project: str
    facts: CallFacts


def facts_of(
    call: Call, use: ToolUse, signature: int | None, project: str, test_commands: Sequence[str]
) -> CallFacts:
    """Reads a call's input and output. `project` is the session's folder."""
    effects = effects_of_call(call, use, project, test_commands)
    tests, risks = effects.tests, effects.risks
    # A call that has not succeeded shows the lines that it asks for.
    counted = [edit for edit in effects.edits or use.edits if edit.lines or use.edits]
    edited_code = effects.change is ChangeLevel.CODE
    columns: dict[str, str | int | None] = {
        "tool_kind": use.kind.value,
        "argument": use.argument(project) if call.tool_name else "",
        "signature": signature,
        "timeout_ms": use.timeout_ms,
        "error_line": error_line(call.output) if call.status in (Status.FAILURE, Status.DENIED) else "",
        "polls": effects.polls,
        "lines_added": sum(edit.added for edit in counted) if counted else None,
        "lines_removed": sum(edit.removed for edit in counted) if counted else None,
        "result": None if signature is None else result_of(call, signature, effects),
        "change": effects.change.value,
        "code_edited_at": call.started_at + effects.edits_after_tests if edited_code else None,
        "test_result": tests.result.value if tests else "",
        "test_partial": bool(tests and tests.scope.picked),
        "test_scope": orjson.dumps(list(tests.scope)).decode() if tests else "",
        "has_outcomes": bool(effects.outcomes),
        "risk": ", ".join(dict.fromkeys(risk.reason.value for risk in risks)) if risks else "",
        "risky_step": _opening(use.command[risks[0].start : risks[0].end]) if risks else "",
    }
    return CallFacts(columns, [_counted(edit, project) for edit in effects.edits], effects.outcomes)


def _counted(edit: FileEdit, project: str) -> EditedFile:
    is_code = paths.is_code(edit.path, paths.resolve("", project))
    return EditedFile(edit.path, edit.added, edit.removed, skips_added(edit.lines) if is_code else 0)


def _opening(step: str) -> str:
    first_line, more, _ = step.partition("\n")
    return one_line(first_line + (" …" if more else ""), _LONGEST_STEP)
