"""Whether a command ran tests, and what the evidence says of their result."""

import re
from collections.abc import Sequence

from feed.domain.commands import git, programs
from feed.domain.commands.steps import Fate, ShellStep, with_sources
from feed.domain.commands.summaries import RunSummary, says_none_ran, summaries_in
from feed.domain.commands.test_commands import (
    goes_on_after_a_failure,
    is_test_command,
    picked_tests,
    runs_nothing,
    suite_name,
)
from feed.domain.commands.writes import edits_in_place, writes_by_script
from feed.domain.events import Status
from feed.domain.test_runs import RunScope, TestResult, TestRun

_LONGEST_SCOPE = 300
_TRIMMED_LINES = 3  # clients drop the blank ones at each end of an output

# A build prints these too, so they fail only a known test command. They leave any other in doubt.
_BUILD_FAILED = re.compile(
    r"^ *+(?:(?:\[\w++\] )?BUILD FAIL|g?make(?:\[\d++\])?: \*\*\* |npm (?:ERR!|error)|\[?ELIFECYCLE|FAIL\b"
    r"|(?:Error: )?ERR_PNPM_RECURSIVE|ERROR ++run failed|\S++ \S++ Exited with code [1-9]"
    r"|rake aborted!|Errors while running CTest|Exception during run:|ImportError while loading conftest"
    r"|\[ERROR\] (?:Re-run Maven|After correcting)|Build failed with \d|\S++ error CS\d"
    r"|error Command failed|(?:Jest|ERROR): .{0,80}[Cc]overage .{0,80}threshold"
    r"|error: could not compile|error: script \S++ exited|[.sxX]*+[FE][.sxXFE]*+ ++\[ *+\d++%\]$).*+",
    re.MULTILINE,
)
_TASK_NAME = re.compile(r"[\w:-]++")
_BUILD_PASSED = re.compile(r"^(?:(?:\[\w++\] )?BUILD SUCCESS|[.sxX]++ ++\[100%\]\s*+\Z)", re.MULTILINE)
# A count of passes is not the whole result after an interruption, or below the end of Playwright's failures.
_INCOMPLETE = re.compile(r"^!++ KeyboardInterrupt|\A *+(?:\[[a-zA-Z][^]\n]*+\] › )?\S+:\d++ › ", re.MULTILINE)
# Cargo stops at a failure, and ends with the doc-tests, of which there are often none.
_CARGO_FINISHED = re.compile(r"test result: ok\..{0,80} 0 filtered out.{0,40}\s*+\Z")
_CARGO_RAN_NONE = re.compile(r" [1-9]\d*+ (?:ignored|filtered out)|Finished `?test")
_DOTNET_TOTAL = re.compile(r"^Test (?:run )?summary: ", re.MULTILINE)
_NO_RUNNER = re.compile(
    r"command not found|: not found$|: No module named (?:pytest|tox)$|Missing script:"
    r"|unrecognized subcommand|No rule to make target|Error: no test specified"
    r"|Failed to create [a-z ]{0,20}process",
    re.MULTILINE,
)
_SOURCE = re.compile(r"\.(?:toml|json|ya?ml|ini|cfg|mod|gradle|py|[cm]?[jt]sx?|go|rs|rb|java|cs|php|sh)$")
_READS_A_FILE = re.compile(r"\bopen\(|read_text\(|readFile|File\.read")
_STARTS_TESTS = re.compile(r"subprocess|child_process|system\(|\.main\(")
_SOME_LEFT_OUT = re.compile(r"\b[1-9]\d*+ (?:deselected|filtered out)|^Ran all test suites .", re.MULTILINE)


def find_run(
    steps: list[ShellStep], status: Status, output: str, more_commands: Sequence[str]
) -> TestRun | None:
    named = [place for place, step in enumerate(steps) if is_test_command(step, more_commands)]
    stashed = git.while_stashed(steps)
    places = [place for place in named or _launchers(steps) if place not in stashed]
    if not places:
        return None
    runs = [steps[place] for place in places]
    summaries = summaries_in(output)
    if not summaries and (not named or runs[0].fate is Fate.SKIPPED or _NO_RUNNER.search(output)):
        return None

    later = steps[places[0] + 1 :]
    if status in (Status.IN_PROGRESS, Status.INTERRUPTED):
        result = TestResult.UNKNOWN
    elif not summaries:
        result = _result_without_summary(runs, later, output)
    elif named:
        result = _result_of_named(runs, later, summaries, output)
    else:
        result = _stated(summaries, 1, later, output)
        if result is TestResult.PASSED and _launcher_failed(runs, output):
            result = TestResult.UNKNOWN  # something failed beside these, perhaps another suite
    if result is TestResult.PASSED and _is_part_missing(runs, later, output):
        result = TestResult.UNKNOWN
    failures = "\n".join(sorted(summary.line for summary in summaries if summary.failed))
    return TestRun(result, _scope(runs, summaries, output), places[-1], failures)


def _launchers(steps: list[ShellStep]) -> list[int]:
    """Finds the steps that a summary could come from: none if it may be an old one, printed again."""
    written = {path.rpartition("/")[2] for step in steps for path in step.outputs}
    places = []
    for place, (step, source) in enumerate(with_sources(steps)):
        is_filter = source is not None and source.program != "find" and not source.stdin
        if _may_print_a_log(step):
            is_fresh = any(word.rpartition("/")[2] in written for word in step.operands)
            is_typed = bool(step.stdin) and not step.inline_script
            if not (is_filter or is_fresh or is_typed or step.outputs or edits_in_place(step)):
                return []
        elif programs.may_launch(step.program, step.arguments) and not (is_filter or runs_nothing(step)):
            places.append(place)
    return places


def _launcher_failed(runs: list[ShellStep], output: str) -> bool:
    """Goes by its exit status, else by a build tool's failure, unless that names one of several tasks."""
    if runs[-1].program == "git" or runs[-1].fate is Fate.SUCCEEDED:
        return False
    if runs[-1].fate is Fate.FAILED:
        return True
    words = _failure_words(output)
    return bool(words) and (len(runs) == 1 or not _is_any_named(runs, words))


def _is_part_missing(runs: list[ShellStep], later: list[ShellStep], output: str) -> bool:
    """Tells whether a failure may be out of sight, where no exit status rules one out."""
    unproven = [run for run in runs if run.fate is not Fate.SUCCEEDED]
    if unproven and _INCOMPLETE.search(output):
        return True
    if not any(map(goes_on_after_a_failure, unproven)) or _DOTNET_TOTAL.search(output):
        return False
    lines = output.count("\n") + 1 + _TRIMMED_LINES
    return any(_may_hide_a_failure(step, lines, ("head", "tail")) for step in later)


def _may_print_a_log(step: ShellStep) -> bool:
    if _READS_A_FILE.search(script := step.inline_script):
        return not _STARTS_TESTS.search(script) and not writes_by_script(step)
    files = [word for word in step.operands if "." in word or "/" in word]
    prints_source = bool(files) and step.program != "git" and all(_SOURCE.search(word) for word in files)
    return programs.prints_stored_text(step.program, step.arguments) and not prints_source


def _scope(runs: list[ShellStep], summaries: list[RunSummary], output: str) -> RunScope:
    telling = [summary for summary in summaries if summary.failed] or summaries
    picks = [picked_tests(run) for run in runs]
    picked = " ".join(word for words in picks for word in words) if all(picks) else ""
    if not picked and len(runs) == 1 and _SOME_LEFT_OUT.search(output):
        picked = runs[0].text
    return RunScope(
        runners=" ".join(sorted({summary.runner.name for summary in telling})),
        launcher=" ".join([runs[0].program, *runs[0].operands[:1]])[:_LONGEST_SCOPE],
        folder=runs[-1].folder,
        suite=" ".join(filter(None, map(suite_name, runs)))[:_LONGEST_SCOPE],
        picked=picked[:_LONGEST_SCOPE],
    )


def _result_without_summary(runs: list[ShellStep], later: list[ShellStep], output: str) -> TestResult:
    if runs[-1].then == "|" and _CARGO_FINISHED.search(output) and not _CARGO_RAN_NONE.search(output):
        return TestResult.PASSED
    if says_none_ran(output) and "Compilation fail" not in output:  # of a module after one without tests
        return TestResult.UNKNOWN
    if all(run.fate is Fate.SUCCEEDED for run in runs):
        return TestResult.PASSED
    # `pytest && ruff check` may have failed at either.
    to_blame = any(run.fate is Fate.FAILED for run in runs) and runs[-1].then != "&&"
    if to_blame or _build_failure(runs, later, output) is not None:
        return TestResult.FAILED
    return TestResult.PASSED if len(runs) == 1 and _BUILD_PASSED.search(output) else TestResult.UNKNOWN


def _result_of_named(
    runs: list[ShellStep], later: list[ShellStep], summaries: list[RunSummary], output: str
) -> TestResult:
    unproven = [run for run in runs if run.fate is not Fate.SUCCEEDED]
    is_one_runner = len({run.program for run in runs}) == 1 and summaries[-1].runner.by_part
    stated = _stated(summaries, len(unproven) if is_one_runner else len(runs), later, output)
    if stated is TestResult.FAILED:
        # A retry, or a test of a failure, prints one before the real summary.
        return stated if unproven or summaries[-1].failed else TestResult.UNKNOWN
    if not unproven:
        return TestResult.PASSED
    if not runs[-1].took_effect and not runs[-1].then:
        return TestResult.FAILED  # they ran last, so the exit status is theirs
    if runs[-1].then != "&&" and (result := _build_failure(runs, later, output)):
        return result
    return stated


def _build_failure(runs: list[ShellStep], later: list[ShellStep], output: str) -> TestResult | None:
    """Reads what a build tool's failure says of the tests: nothing if it names a later task, such as lint."""
    if not (words := _failure_words(output)):
        return None
    tests = {run.span for run in runs}
    others = [
        step
        for step in later
        if step.span not in tests
        and not step.git_command
        and programs.may_launch(step.program, step.arguments)
    ]
    if not others or _is_any_named(runs, words):
        return TestResult.FAILED
    return None if _is_any_named(others, words) else TestResult.UNKNOWN


def _failure_words(output: str) -> set[str]:
    return set(_TASK_NAME.findall("\n".join(_BUILD_FAILED.findall(output))))


def _is_any_named(tasks: list[ShellStep], words: set[str]) -> bool:
    return any(task.operands[-1] in words for task in tasks if task.operands)


def _stated(summaries: list[RunSummary], run_count: int, later: list[ShellStep], output: str) -> TestResult:
    """Reads what the summaries say, which is all there is where a pipe hides the exit status."""
    if any(summary.failed for summary in summaries):
        return TestResult.FAILED
    passes = sum(not summary.runner.by_part for summary in summaries)
    lines = output.count("\n") + 1
    if passes < len(summaries) and not any(_may_hide_a_failure(step, lines) for step in later):
        passes += 1
    return TestResult.PASSED if passes >= run_count else TestResult.UNKNOWN


def _may_hide_a_failure(step: ShellStep, lines: int, cutters: Sequence[str] = ("head",)) -> bool:
    if step.program in cutters:
        limit = re.search(r"\d{1,9}", step.text)
        return lines >= (int(limit[0]) if limit else 10)
    if step.program in ("grep", "egrep", "rg"):
        return step.has_option("v") == bool(re.search("(?i)fail|result|passed", step.text))
    return step.program in ("sed", "awk")
