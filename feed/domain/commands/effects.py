"""What one shell call did. The test verdict, loops, conflicts and outcomes all read this one answer."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from feed.domain import paths
from feed.domain.commands import programs
from feed.domain.commands.outcomes import CommandOutcome, find_outcomes
from feed.domain.commands.risks import Risk, find_risks
from feed.domain.commands.steps import ShellStep, steps_of, with_fates, with_sources
from feed.domain.commands.test_commands import is_test_command
from feed.domain.commands.test_results import find_run
from feed.domain.commands.writes import ChangeLevel, edits_in_place, find_writes, redirected_files
from feed.domain.edits import FileEdit
from feed.domain.events import Status
from feed.domain.test_runs import TestRun

_MOST_FILES = 200  # of one call
_MOST_STEPS = 2_000  # a longer line is judged by its start and its end

# Fewer than `programs.only_looks` takes, since `git branch -D` is a risk and `gh pr create` an outcome.
_READERS = programs.names("cat head tail nl sed grep rg ls wc cd pwd echo")
_GIT_READERS = programs.names("status diff log show")
_WATCHES = re.compile(
    r"(?:sleep|wait|watch|ps|pgrep|jobs|kill -0|squeue|gh (?:run (?:view|watch|list)|pr checks)"
    r"|kubectl (?:get|wait|logs|rollout status)|docker (?:compose )?(?:ps|logs)|tmux capture-pane"
    r"|tail .{0,120}\.(?:log|out|output))(?![\w.-])"
)


class Effects(NamedTuple):
    tests: TestRun | None = None
    change: ChangeLevel = ChangeLevel.NOTHING
    edits_after_tests: bool = False  # as in `pytest && sed -i …`
    edits: tuple[FileEdit, ...] = ()  # with resolved paths. A command's are those that it names
    outcomes: tuple[CommandOutcome, ...] = ()
    risks: tuple[Risk, ...] = ()
    polls: bool = False  # it waits for something else to happen, so repeating it is no loop
    essence: str = ""  # the command without pauses, redirections and the filters that trim its output


def effects_of(
    command: str,
    status: Status,
    output: str,
    *,
    folder: str = "",
    project: str = "",
    test_commands: Sequence[str] = (),
) -> Effects:
    """Reads a command that started in `folder`, in a session that started in `project`, in linear time."""
    if status is Status.DENIED:
        return Effects()
    project = paths.resolve("", project or folder)
    steps = steps_of(command, paths.resolve(folder, project))
    del steps[_MOST_STEPS // 2 : -_MOST_STEPS // 2]
    may_be_refused = status is Status.IN_PROGRESS and not output
    if all(_only_reads(step, test_commands) for step in steps):  # as many commands do
        return Effects() if may_be_refused else Effects(polls=_polls(steps), essence=_essence(steps))

    output = output.replace("\r\n", "\n")
    steps = with_fates(steps, status, output)
    tests = find_run(steps, status, output, test_commands)
    if may_be_refused:
        return Effects(tests=tests)

    writes = find_writes(steps, output, project)
    change = max((write.change for write in writes), default=ChangeLevel.NOTHING)
    after_tests = writes[tests.place + 1 :] if tests else []
    return Effects(
        tests=tests,
        change=ChangeLevel.NOTHING if tests and change is ChangeLevel.POSSIBLY else change,
        edits_after_tests=any(write.change is ChangeLevel.CODE for write in after_tests),
        edits=tuple({edit.path: edit for write in writes for edit in write.edits}.values())[:_MOST_FILES],
        outcomes=tuple(find_outcomes(steps, output, project)),
        risks=tuple(find_risks(steps, output, project)),
        polls=not tests and _polls(steps),
        essence=_essence(steps),
    )


def _only_reads(step: ShellStep, test_commands: Sequence[str]) -> bool:
    if step.program not in _READERS and step.git_command not in _GIT_READERS:
        return False
    if step.is_remote or edits_in_place(step) or redirected_files(step):
        return False
    return not (test_commands and is_test_command(step, test_commands))


def _polls(steps: list[ShellStep]) -> bool:
    others = [step for step in steps if not _WATCHES.match(step.text)]
    return len(others) < len(steps) and all(
        programs.only_looks(step.program, step.arguments) for step in others
    )


def _essence(steps: list[ShellStep]) -> str:
    telling = (
        step
        for step, source in with_sources(steps)
        if step.program not in ("sleep", "cd")
        and not (source and step.program in ("head", "tail", "cat", "tee"))
    )
    return "\n".join(" ".join([step.folder, step.path, *step.arguments, step.stdin]) for step in telling)
