"""What a session's test runs, taken together, say of its code as it now stands."""

from collections.abc import Sequence
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple, Self

import orjson

from feed.domain import paths
from feed.domain.test_runs import RunScope, TestResult

RUNS_CONSIDERED = 50


class Verdict(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    STALE = "stale"  # code was edited after the run
    UNKNOWN = "unknown"
    NONE = "none"


class StoredRun(NamedTuple):
    item_id: int
    at: int
    result: str  # a `TestResult`
    scope: RunScope

    @classmethod
    def from_stored(cls, item_id: int, at: int, result: str, scope: str) -> Self:
        return cls(item_id, at, result, _scope_in(scope))

    @property
    def refused_a_commit(self) -> bool:
        return self.result == TestResult.FAILED and self.scope.launcher == "git commit"


@lru_cache(maxsize=256)
def _scope_in(stored: str) -> RunScope:
    return RunScope(*orjson.loads(stored or "[]"))


def deciding_run(runs: Sequence[StoredRun], edited_at: int, committed_at: int) -> StoredRun | None:
    """Picks the last failure that no later pass makes good, else the last run. `runs` come newest first.

    A run with no clear result yields to an earlier one of the same code. A commit hook's refusal no longer
    counts once the hook has let a commit through, at `committed_at`, since it may say nothing when it does.
    """
    runs = [run for run in runs[:RUNS_CONSIDERED] if not (run.at < committed_at and run.refused_a_commit)]
    clear = [run for run in runs if run.result != TestResult.UNKNOWN]
    if not clear or clear[0].at < edited_at:
        return runs[0] if runs else None
    passes: list[StoredRun] = []
    for run in clear:
        if run.result == TestResult.PASSED:
            passes.append(run)
        elif not any(_makes_good(later.scope, run.scope, run.at < edited_at) for later in passes):
            return run
    return clear[0]


def verdict_of(result: str, edited_since: bool) -> Verdict:
    """Names the verdict. `result` is that of the deciding run, or empty if there is none."""
    if not result:
        return Verdict.NONE
    if edited_since:
        return Verdict.STALE
    return {TestResult.PASSED: Verdict.PASS, TestResult.FAILED: Verdict.FAIL}.get(
        TestResult(result), Verdict.UNKNOWN
    )


def _makes_good(passed: RunScope, failed: RunScope, edited_since: bool) -> bool:
    if not failed.runners:
        return True  # it broke down before any test had a result
    runs_them_again = passed.suite == failed.suite and passed.picked in ("", failed.picked)
    return _are_one_suite(passed, failed) and (edited_since or runs_them_again)


def _are_one_suite(passed: RunScope, failed: RunScope) -> bool:
    if (passed.launcher, passed.folder, passed.suite) == (failed.launcher, failed.folder, failed.suite):
        return True
    nested = paths.is_within(passed.folder, failed.folder) or paths.is_within(failed.folder, passed.folder)
    share_a_runner = not passed.runners or not set(passed.runners.split()).isdisjoint(failed.runners.split())
    return share_a_runner and (nested or passed.folder == failed.folder)
