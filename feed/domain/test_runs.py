"""What a test run covered, and what came of it."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple


class TestResult(StrEnum):
    __test__ = False  # pytest would take it for a class of tests

    PASSED = "passed"
    FAILED = "failed"
    UNKNOWN = "unknown"


class RunScope(NamedTuple):
    """Which tests a run covered, as far as its command and its summary tell."""

    runners: str = ""  # those whose summaries decide its result, with spaces between
    folder: str = ""
    suite: str = ""  # a task such as `test:e2e`
    picked: str = ""  # the tests, files or packages that it picked out; empty for a whole suite
    launcher: str = ""  # the command's first words


@dataclass(frozen=True, slots=True)
class TestRun:
    __test__ = False

    result: TestResult
    scope: RunScope
    place: int  # of the last step that ran tests
    failures: str  # the lines of its summary that tell of any
