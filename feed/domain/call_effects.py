"""What any call did, whether its tool is a shell, an editor or something else."""

from collections.abc import Sequence

from feed.domain import paths
from feed.domain.commands.effects import Effects, effects_of
from feed.domain.commands.outcomes import pull_requests_named
from feed.domain.commands.writes import ChangeLevel, change_to
from feed.domain.digests import digest
from feed.domain.edits import as_applied
from feed.domain.events import Status
from feed.domain.items import Call
from feed.domain.loops import without_timings
from feed.domain.tools import ToolKind, ToolUse

_OPEN_PULL_REQUESTS = ("create_pull_request", "create_merge_request")  # how the forges' MCP tools end


def effects_of_call(call: Call, use: ToolUse, project: str, test_commands: Sequence[str]) -> Effects:
    """Works out what a call did. `project` is the session's folder, for a call that names none."""
    project = paths.resolve("", project)
    folder = paths.resolve(call.cwd, project)
    succeeded = call.status is Status.SUCCESS
    if use.edits:
        applied = as_applied(use.edits, call.patch, call.line_counts) if succeeded else []
        edits = [edit._replace(path=paths.resolve(edit.path, folder)) for edit in applied]
        kept = tuple(edit for edit in edits if not paths.is_clients_plan(edit.path, project))
        return Effects(change=change_to([edit.path for edit in edits], project), edits=kept)
    if use.command:
        return effects_of(
            use.command,
            _status_of_command(call, use),
            call.output or "",
            folder=paths.resolve(use.folder, folder),
            project=project,
            test_commands=test_commands,
        )
    if use.kind is ToolKind.EDIT and succeeded:
        return Effects(change=ChangeLevel.CODE)  # its input was not recorded
    if use.name.endswith(_OPEN_PULL_REQUESTS) and succeeded:
        return Effects(outcomes=tuple(pull_requests_named(call.output or "")[:1]))
    return Effects(polls=use.is_polling)


def _status_of_command(call: Call, use: ToolUse) -> Status:
    """Gives the call's status, or in_progress if it returned with only the start of its command's output."""
    if call.output and call.status is Status.UNKNOWN and not call.settled:
        return Status.IN_PROGRESS
    has_returned = call.status in (Status.SUCCESS, Status.UNKNOWN)
    return Status.IN_PROGRESS if has_returned and use.runs_on(call.output or "") else call.status


def result_of(call: Call, signature: int, effects: Effects) -> int:
    """Hashes a call with what came of it, so that the same result again has the same number."""
    if effects.tests and effects.tests.failures:
        return digest(f"{effects.essence} {without_timings(effects.tests.failures)}")
    output = call.output or ""
    if effects.essence or call.status is Status.FAILURE:
        output = without_timings(output)
    return digest(f"{effects.essence or signature} {call.status} {output}")
