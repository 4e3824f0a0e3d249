"""The lines in which test runners sum up a run."""

import re
from functools import cache
from typing import NamedTuple


class SuiteRunner(NamedTuple):
    name: str
    failed: str  # patterns for the start of a line, after any padding. A space stands for one or more
    passed: str
    by_part: bool = False  # it reports each package or module alone, so one pass says nothing of the rest
    each_test: str = ""  # where its summary counts skips as passes: one test's line, with a group for a skip


class RunSummary(NamedTuple):
    runner: SuiteRunner
    failed: bool
    line: str


GRADLE_TEST_TASK = r"(?!assemble|clean|compile|javaPreCompile|package)[a-z]\w*Test"

_SOME = r"[1-9]\d*+"
_COUNTS = r"(?:\d++ [a-z]++(?: passed)?, ){0,8}?"

# A line is taken for the first runner that matches it, and a failure before a pass.
_RUNNERS = (
    SuiteRunner(
        "pytest",
        rf"{_COUNTS}{_SOME} (?:failed|errors?)(?:, \d++ [a-z]++(?: passed)?)*+ in \d|FAILED \S+\.py::"
        r"|!++ Interrupted: \d++ errors? during collection",
        rf"{_SOME} passed(?:, \d++ [a-z]++(?: passed)?)*+ in \d",
    ),
    SuiteRunner("unittest", r"FAILED \([a-z\s]++=\d", rf"Ran {_SOME} tests? in \S++\s++OK\b"),
    SuiteRunner(
        "go",
        r"--- FAIL: |FAIL\s++\S++\s++(?:\[\w++ failed\]|[\d.]++s$)|FAIL$"
        r"|DONE \d++ tests?,.{0,30} (?:failures?|errors?) in "
        r'|\{"Time":"[^"]++","Action":"fail"',
        rf"ok\s++\S++\s++(?!.{{0,40}}no tests to run)(?:[\d.]++s|\(cached\))"
        rf"|--- PASS: |DONE {_SOME} tests?\b",
        by_part=True,
        each_test=r"--- (?:PASS|(SKIP)): ",
    ),
    SuiteRunner("ginkgo", r"FAIL! -- \d++ Passed", rf"SUCCESS! -- {_SOME} Passed", by_part=True),
    SuiteRunner(
        "cargo",
        rf"test result: FAILED|error: (?:test|test run|doctest|\d++ targets?) failed"
        rf"|Summary \[.{{0,80}} {_SOME} failed",
        rf"test result: ok\. {_SOME}|Summary \[.{{0,40}} tests? run: {_SOME} passed",
        by_part=True,
    ),
    SuiteRunner(
        "pest",
        rf"Tests: {_COUNTS}{_SOME} failed.{{0,80}} assertions?\)",
        rf"Tests: {_COUNTS}{_SOME} passed \(\d++ assertions?\)",
    ),
    SuiteRunner("jest", rf"(?:Tests|Test Suites): {_SOME} failed", rf"Tests: {_COUNTS}{_SOME} passed"),
    SuiteRunner(
        "vitest", rf"(?:Tests|Test Files) {_SOME} failed|Errors {_SOME} errors?$", rf"Tests {_SOME} passed"
    ),
    SuiteRunner("mocha", rf"{_SOME} failing$", rf"{_SOME} passing \(\d"),
    SuiteRunner(
        "playwright", rf"{_SOME} (?:failed$|errors? \w++ not a part of any test)", rf"{_SOME} passed \(\d"
    ),
    SuiteRunner(
        "ava",
        rf"{_SOME} (?:(?:test|hook)s? failed\.?|(?:uncaught|unhandled) \w++)$",
        rf"{_SOME} tests? passed$",
    ),
    SuiteRunner(
        "bun",
        rf"{_SOME} fail$",
        rf"{_SOME} pass\n(?: ?\d++ (?:skip|todo|filtered out)\n)*+ ?0 fail$"
        rf"|0 fail\n.{{1,60}}expect\(\) calls\nRan {_SOME} test",
    ),
    SuiteRunner("deno", r"FAILED \| \d++ passed", rf"ok \| {_SOME} passed"),
    SuiteRunner(
        "node",
        rf"[#ℹ] (?:fail|cancelled) {_SOME}$",
        # `| tail -5` starts just after the count of passes.
        rf"[#ℹ] pass {_SOME}$|\A[#ℹ] fail 0\n[#ℹ] cancelled 0\n[#ℹ] skipped 0$",
    ),
    SuiteRunner("jasmine", rf"\d++ specs?, {_SOME} failures?", rf"{_SOME} specs?, 0 failures"),
    SuiteRunner("karma", rf"TOTAL: {_SOME} FAILED", rf"TOTAL: {_SOME} SUCCESS"),
    SuiteRunner("cypress", r"✖ \d++ of \d++ failed", r"✔ All specs passed"),
    SuiteRunner(
        "rspec",
        rf"\d++ examples?, (?:{_SOME} failures?|0 failures,.{{0,30}} errors? occurred)|rspec '?\./\S++ # ",
        rf"{_SOME} examples?, 0 failures",
    ),
    SuiteRunner(
        "minitest",
        r"\d++ (?:runs|tests), \d++ assertions, (?:[1-9]|0 failures, [1-9])",
        rf"{_SOME} (?:runs|tests), \d++ assertions, 0 failures, 0 errors",
    ),
    SuiteRunner(
        "cucumber",
        rf"\d++ scenarios? (?:\(|passed, ){_SOME} failed",
        rf"{_SOME} scenarios? (?:\(\d++ passed\)|passed, 0 failed)",
    ),
    SuiteRunner(
        "phpunit",
        r"Tests: \d++, Assertions: \d++, (?:Errors|Failures): [1-9]",
        rf"OK \({_SOME} tests?, \d++ assertions?\)|Tests: {_SOME}, Assertions: [1-9]",
    ),
    SuiteRunner(
        "maven",
        r"Tests run: \d++, Failures: (?:[1-9]|0, Errors: [1-9])|Build failures were ignored",
        rf"Tests run: {_SOME}, Failures: 0, Errors: 0, Skipped: \d++(?:$|, Flakes)",
    ),
    SuiteRunner(
        "gradle",
        rf"\d++ tests? completed, {_SOME} failed|> Task \S*[tT]est FAILED",
        rf"> Task \S*:(?:test(?: UP-TO-DATE| FROM-CACHE)?|{GRADLE_TEST_TASK})$",
        by_part=True,
    ),
    SuiteRunner(
        "sbt",
        rf"Tests: succeeded \d++, failed {_SOME}|(?:Failed|Error): Total \d|\*\*\* \d++ SUITES? ABORTED",
        rf"Tests: succeeded {_SOME}, failed 0|Passed: Total {_SOME}, Failed 0",
    ),
    SuiteRunner(
        "dotnet",
        rf"Failed! - Failed:|Test Run (?:Failed|Aborted)|Test summary: total: \d++, failed: {_SOME}"
        r"|Test run summary: Failed!",
        rf"Passed! - Failed: 0|Test Run Successful\.(?!\n.*+\n ?Skipped)|Test run summary: Passed!"
        rf"|Test summary: total: \d++, failed: 0, succeeded: {_SOME}",
        by_part=True,
    ),
    SuiteRunner(
        "swift",
        rf"Executed \d++ tests?, with (?:\d++ tests? skipped and )?{_SOME} failures?|\*\* TEST FAILED"
        r"|\S Test run with \d++ tests? .{0,30}?failed",
        rf"Executed {_SOME} tests?, with (?:\d++ tests? skipped and )?0 failures|\*\* TEST SUCCEEDED"
        rf"|\S Test run with {_SOME} tests? .{{0,30}}?passed",
    ),
    SuiteRunner(
        "exunit",
        rf"{_COUNTS}\d++ (?:doc)?tests?, (?:{_SOME} failures?|0 failures,.{{0,40}} invalid)"
        r"|Result: (?:\d++/\d++ passed|\d.{0,80} invalid)",
        rf"{_COUNTS}{_SOME} (?:doc)?tests?, 0 failures|Result: {_SOME} passed",
    ),
    SuiteRunner("automake", rf"# (?:FAIL|ERROR): {_SOME}$", rf"# PASS: {_SOME}$"),
    SuiteRunner(
        "ctest",
        rf"\d++% tests passed, {_SOME} tests? failed",
        r"100% tests passed",
        each_test=r" Passed ++[\d.]++ sec|(\(Skipped\))$",
    ),
    SuiteRunner("googletest", rf"\[ FAILED \] {_SOME} tests?", rf"\[ PASSED \] {_SOME} tests?"),
    SuiteRunner(
        "catch2",
        rf"test cases: \d++ \|.{{0,30}} {_SOME} failed(?! as expected)",
        rf"All tests passed \(\d|test cases: {_SOME} \| {_SOME} passed",
    ),
    SuiteRunner(
        "meson",
        rf"Ok: \d++ ?\n(?:.*+\n){{0,4}}?(?:Fail|Timeout|Unexpected Pass): {_SOME}",
        rf"Ok: {_SOME} ?\n",
    ),
    SuiteRunner(
        "bazel",
        r"Executed \d++ out of \d++ tests?: .{0,60}(?:fails?|skipped)\b",
        rf"Executed \d++ out of \d++ tests?: {_SOME} tests? pass",
    ),
    SuiteRunner(
        "dart",
        r"[\d:]++ \+\d++(?: ~\d++)? -\d++: Some tests failed",
        rf"[\d:]++ \+{_SOME}(?: ~\d++)?: All (?:other )?tests passed",
    ),
    SuiteRunner(
        "zig",
        rf"\d++ passed; \d++ skipped; {_SOME} failed|Build Summary: .{{0,80}} tests passed.{{0,20}} failed",
        rf"All {_SOME} tests passed\.|Build Summary: .{{0,80}} tests passed",
    ),
    SuiteRunner(
        "clojure",
        r"Ran \d++ tests containing \d++ assertions\.\n(?:[1-9]|0 failures, [1-9])",
        rf"Ran {_SOME} tests containing \d++ assertions\.\n0 failures",
    ),
    SuiteRunner("testthat", rf"\[ FAIL {_SOME} \| WARN", r"\[ FAIL 0 \| WARN"),
    SuiteRunner("pester", rf"Tests Passed: \d++, Failed: {_SOME}", rf"Tests Passed: {_SOME}, Failed: 0"),
    SuiteRunner(
        "tap",
        r"not ok \d++\b(?!.{0,200}# (?i:todo|skip))|Result: FAIL$",
        rf"All tests successful\.|1\.\.{_SOME}\nok 1\b|ok \d++\b.{{0,200}}\n1\.\.{_SOME}$(?!\n#)",
        by_part=True,
        each_test=r"^ok \d++\b(.{0,200}# (?i:skip))?|\.\. ok$",
    ),
)

# Task runners and containers put the task's name before each line, and some runners frame theirs.
_LABEL = r"\[[\w:./@ -]{1,60}+\]|[\w@./-]{1,60}+[: ][a-z][\w:-]{0,30}:|[\w.-]{1,60}+ ++\|"


@cache
def _pattern() -> re.Pattern[str]:
    """Joins the runners' patterns, on first use: it is slow to compile."""
    choices = (
        f"(?P<failed_{place}>{runner.failed})|(?P<passed_{place}>{runner.passed})"
        for place, runner in enumerate(_RUNNERS)
    )
    spaced = re.sub(r" \??", lambda space: " *+" if space[0] == " ?" else " ++", "|".join(choices))
    return re.compile(rf"^(?:{_LABEL})??[ \t=]*+(?:{spaced}).*+", re.MULTILINE)


# Some runners count a skipped test as one that ran.
_ALL_SKIPPED = re.compile(
    r"\b(\d++) (?:test|run|example|spec)s?(?=,).{1,80} \1 (?:tests? )?(?:skip|pending|omission)"
    r"|Ran (\d++) tests? in \S++\s++OK \(skipped=\2\)|Tests(?: run)?: (\d++), .{0,80}Skipped: \3\b"
)
_NONE_RAN = re.compile(
    r"[Nn]o (?:tests?|specs) (?:ran|to run|executed|is available|matches|(?:were |files |modules )?found)"
    r"|\[no test files\]|Ran 0 tests|running 0 tests|\b0 (?:examples|passing|runs,)|^[#ℹ] pass 0$"
    r"|Nothing to be done for|' is up to date\.|^Ok: ++0|^Result: (?:0 tests|NOTESTS)|^1\.\.0\b"
    r"|(?:All tests|Tests are) skipped|:test (?:NO-SOURCE|SKIPPED)$|^ *+Tests ++no tests"
    r"|^ *+(?:0 pass$|0 tests, 0 failures|ok \| 0 passed|\[  PASSED  \] 0 )|, Assertions: 0\b"
    r"|Skipped! - |failed: 0, succeeded: 0,|^Total tests: \d++\n *+Skipped"
    r"|^[ =]*+(?:\d++ (?:skipped|deselected|xfailed|warnings?),? )++in \d|\A[sx]++ ++\[100%\]"
    r"|^ *+(?:Tests:? ++)?(?:\d++ (?:tests? )?(?:skipped|todo)[, |]*+){1,2}+(?:\d++ total|\(\d.*+)?$",
    re.MULTILINE,
)


def summaries_in(output: str) -> list[RunSummary]:
    found = []
    for match in _pattern().finditer(output):
        result, _, place = str(match.lastgroup).partition("_")
        if result == "failed" or not _ALL_SKIPPED.search(match[0]):
            found.append(RunSummary(_RUNNERS[int(place)], result == "failed", match[0].strip()))
    idle = {runner for runner in {summary.runner for summary in found} if _skipped_each_test(runner, output)}
    return [summary for summary in found if summary.failed or summary.runner not in idle]


def _skipped_each_test(runner: SuiteRunner, output: str) -> bool:
    skips = re.findall(runner.each_test, output, re.MULTILINE) if runner.each_test else []
    return bool(skips) and all(skips)


def says_none_ran(output: str) -> bool:
    """Tells whether an output without summaries says that there were no tests, or only skipped ones."""
    if _NONE_RAN.search(output) or _ALL_SKIPPED.search(output):
        return True
    return any(_skipped_each_test(runner, output) for runner in _RUNNERS)
