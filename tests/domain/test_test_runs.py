import pytest

from feed.domain.events import Status
from feed.domain.test_runs import result_of

SUMMARIES = {
    "pytest": ("===== 3 passed, 1 skipped in 0.1s =====", "===== 1 failed, 2 passed in 0.1s ====="),
    "pytest -q": ("3 passed, 2 warnings in 0.1s", "2 passed, 1 error in 0.1s"),
    "python -m unittest": ("Ran 3 tests in 0.001s\n\nOK", "Ran 3 tests in 0.001s\n\nFAILED (failures=1)"),
    "npx jest": ("Tests:       3 passed, 3 total", "Tests:       1 failed, 2 passed, 3 total"),
    "npx vitest run": ("      Tests  3 passed (3)", " Test Files  1 failed (2)\n      Tests  3 passed (3)"),
    "mocha": ("  3 passing (5ms)", "  2 passing (5ms)\n  1 failing"),
    "node --test": ("# pass 3\n# fail 0", "# pass 2\n# fail 1"),
    "bun test": (" 3 pass\n 0 fail", " 2 pass\n 1 fail"),
    "go test ./...": ("ok  \tshop/cart\t0.01s", "FAIL\tshop/tax\t0.01s\nok  \tshop/cart\t0.01s\nFAIL"),
    "cargo test": ("test result: ok. 3 passed; 0 failed;", "test result: FAILED. 2 passed; 1 failed;"),
    "mvn -q clean test": ("[INFO] BUILD SUCCESS", "[ERROR] Tests run: 3, Failures: 0, Errors: 1, Skipped: 0"),
    "./gradlew :app:test": ("BUILD SUCCESSFUL in 2s", "BUILD FAILED in 2s"),
    "bundle exec rspec": ("3 examples, 0 failures", "3 examples, 1 failure"),
    "bin/rails test": (
        "3 runs, 5 assertions, 0 failures, 0 errors",
        "3 runs, 5 assertions, 1 failures, 0 errors",
    ),
    "make test": ("3 passed in 0.1s", "3 passed in 0.1s\nmake: *** [Makefile:2: test] Error 1"),
}


@pytest.mark.parametrize(
    "command",
    [
        *SUMMARIES,
        "cd api && CI=1 .venv/bin/pytest -x tests/ 2>&1",
        "uv run --with pytest-cov python -m pytest > log.txt",
        "timeout 60 poetry run pytest -k 'a or b; c'",
        "python3 manage.py test shop",
        "(cd web && npm run test:unit)",
        "pnpm --filter web test",
        "yarn test \\\n  --ci",
        "docker compose exec -T web pytest",
        "bash -lc 'make -C api check'",
        "sh tests/check.sh",
        "ruff check .; pytest\n",
        "set -euo pipefail; pytest | tail",
    ],
)
def test_an_exit_status_that_nothing_masks_is_evidence(command):
    assert result_of(command, Status.SUCCESS, "") == "passed"
    assert result_of(command, Status.FAILURE, "") == ("unknown" if "pipefail" in command else "failed")


@pytest.mark.parametrize(
    "command",
    [
        "pip install pytest",
        "echo pytest",
        "git commit -m 'Fix; pytest passes'",
        "cat > run.sh <<'EOF'\npytest\nEOF",
        "grep -r jest package.json # then npm test",
        "pytest --collect-only",
        "cargo test --no-run",
        "command -v pytest",
        "mvn verify -DskipTests",
        "make -n test",
        "make build",
        "make clean-tests",
        "tox -e lint",
        "test -f a.py",
        "cat tests/check.sh",
        "",
    ],
)
def test_a_command_that_runs_no_tests_has_no_result(command):
    assert result_of(command, Status.SUCCESS, "3 passed in 0.1s") is None


@pytest.mark.parametrize(
    "command",
    [
        "pytest | tail",
        "pytest || true",
        "pytest; echo done",
        "pytest\necho done",
        "pytest &",
        "pytest && echo ok || echo no",
        "true || pytest",
        "! pytest",
        "if pytest; then echo ok; fi",
        "(pytest) | tail",
        "bash -c 'pytest' | tail",
        "pytest a; pytest b",
        "for part in a b; do pytest $part; done",
    ],
)
def test_a_masked_exit_status_is_no_evidence(command):
    assert result_of(command, Status.SUCCESS, "") == "unknown"


@pytest.mark.parametrize("runner", SUMMARIES)
@pytest.mark.parametrize("status", [Status.SUCCESS, Status.UNKNOWN])
def test_the_runners_summary_tells_where_the_exit_status_cannot(runner, status):
    passing, failing = SUMMARIES[runner]
    assert result_of(f"{runner} 2>&1 | tail", status, f"…\n{passing}\n") == "passed"
    assert result_of(f"{runner} 2>&1 | tail", status, f"…\n{failing}\n") == "failed"


@pytest.mark.parametrize(
    ("command", "status", "output", "result"),
    [
        ("pytest && ruff check", Status.FAILURE, "3 passed in 0.1s\nE501", "passed"),
        ("ruff check && pytest", Status.FAILURE, "E501", "unknown"),
        ("pytest --cov", Status.FAILURE, "3 passed in 0.1s", "failed"),
        ("pytest | tail && npm test | tail", Status.SUCCESS, "3 passed in 0.1s", "unknown"),
        ("go test ./... | head -1", Status.SUCCESS, "ok  \tshop/cart\t0.01s", "unknown"),
        ("go test ./... | tail; npm test | tail", Status.SUCCESS, "ok  \ta\t1s\nok  \tb\t1s", "unknown"),
        ("go test ./...", Status.SUCCESS, "?   \tshop\t[no test files]", "unknown"),
        ("go test ./...", Status.SUCCESS, "?   \tshop\t[no test files]\nok  \tshop/cart\t0.1s", "passed"),
        ("pytest -k nothing", Status.FAILURE, "3 deselected in 0.1s", "unknown"),
        ("pytest", Status.FAILURE, "sh: 1: pytest: not found", "unknown"),
        ("pytest", Status.SUCCESS, "3 skipped in 0.1s", "unknown"),
        ("make test", Status.SUCCESS, "1 failed, 2 passed in 0.1s", "unknown"),
        ("pytest", Status.SUCCESS, "Command running in background with ID: b1", "unknown"),
        ("pytest", Status.IN_PROGRESS, None, "unknown"),
        ("pytest", Status.INTERRUPTED, "3 passed in 0.1s", "unknown"),
        ("pytest", Status.UNKNOWN, "", "unknown"),
        ("pytest", Status.DENIED, None, None),
    ],
)
def test_a_result_claims_no_more_than_the_evidence(command, status, output, result):
    assert result_of(command, status, output) == result
