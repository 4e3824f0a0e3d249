"""Knows a test command by its name, for where no runner's summary is in the output."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from itertools import pairwise

from feed.domain.commands import programs
from feed.domain.commands.steps import ShellStep
from feed.domain.commands.summaries import GRADLE_TEST_TASK

_TASK = r"(?:\S*:)?(?:(?:unit|integration|e2e|run)[-_]?)?tests?(?:[-_:](?!build|compile|setup|clean)\S+)?"
_NAMED = re.compile(
    rf"""(?:
    py\.?test | unittest | nose2 | (?:tox|nox)(?!\ .*-[es]\ ?(?:lint|docs|type|mypy|format))
    | (?:manage\.py|django(?:-admin)?|hatch|artisan|composer)\ test | run_?tests\.py
    | jest | vitest | mocha | ava | jasmine | karma\ start | playwright\ test | cypress\ run
    | (?:node|tsx)\ (?:\S+\ )*?--test | (?:deno|ng|react-scripts)\ test | npm\ t
    | (?:npm|pnpm|yarn|bun|turbo|nx|deno|mise|pdm|pixi|poe)
      (?:\ (?:run(?:-script)?|task|(?:workspace|--filter|--prefix|--cwd|-[wCF])\ \S+|-\S+)){{0,6}}
      \ (?:{_TASK}|jest|vitest|mocha|playwright\ test)
    | go\ test | gotestsum | ginkgo | cargo(?:\ \+\S+)?\ (?:test|nextest\ run)
    | mvnw?\ (?:\S+\ )*?(?:test|verify) | xcodebuild\ (?:\S+\ )*?test
    | gradlew?(?:\.bat)?\ (?:\S+\ )*?(?:\S*:)?(?:test(?!Classes)\w*|check|{GRADLE_TEST_TASK})
    | rspec | cucumber | (?:rake|rails)\ (?:test(?::\S+)?|spec)
    | (?:g?make|just|task)\ (?:\S+\ )*?{_TASK}
    | ctest | phpunit | pest | prove | bats
    | (?:dotnet|swift|mix|flutter|dart|bazel|sbt|lein|stack|cabal|meson|forge|zig(?:\ build)?)\ test
    )(?:\ |$)""",
    re.VERBOSE,
)
_SCRIPT = re.compile(
    r"(?:^|/)(?:(?:run[-_]?)?tests?\.sh|(?:scripts?|bin)/test|tests?/(?:check|run|all)\.sh)$"
)
_RUNS_NOTHING = re.compile(
    r" (?:--help|-h|--version|--collect-only|--co|--fixtures|--markers|--no-run|--?list(?:Tests|-tests)?"
    r"|--dry-run|--init|--showConfig|-DskipTests(?:=true)?|-Dmaven\.test\.skip=true|-x test)(?: |$)"
    r"|^g?make (?:\S+ )*?-n |^go test (?:\S+ )*?(?:-c|-run[ =]\^\$)(?: |$)|^vitest list"
)
_GOES_ON = re.compile(
    r"npm (?:\S+ )*?(?:--workspaces|-ws)\b|bun (?:run )?(?:--filter|-F|--workspaces)\b"
    r"|mvnw? .*failure\.ignore|dotnet test(?!.*(?<!filter) \S+(?:proj|Tests?/?)(?: |$))"
)
_SELECTING_OPTIONS = programs.names(
    "-k -run --grep -g --filter --tests --testNamePattern --testPathPattern --testPathPatterns "
    "--test-name-pattern --only --example --name --spec --package -Dtest TEST -only-testing "
    "--onlyChanged --changed --findRelatedTests --fgrep -pl --gtest_filter"
)
# Elsewhere these letters mean something else.
_OWN_SELECTING_OPTIONS = {
    "pytest": ("-m", "--lf", "--last-failed"),
    "ctest": ("-R", "-L"),
    "cargo": ("-p", "--test", "--lib", "--doc", "--bin", "-E"),
    "bats": ("-f",),
    "rspec": ("-e",),
    **dict.fromkeys(("ruby", "rails"), ("-n",)),
    **dict.fromkeys(("jest", "vitest", "bun", "npm", "pnpm", "yarn"), ("-t",)),
}
_TEST_FILE = re.compile(r"[^=]*(?:\w/\w.*|::.*|\.(?:py|[cm]?[jt]sx?|rb|go|php|exs|dart|bats|t)(?::\d+)?)")
_NAMED_AS_A_TEST = re.compile(r"(?:^|/)test_\w+\.py$|[._](?:test|spec)\.\w+$")
_NO_TEST_FILE = re.compile(r"\.(?:sln\w?|xml|json|html|out|log|txt|toml|ya?ml)$")
# These take any word as part of a test's name.
_NAME_FILTER = re.compile(
    r"(?:jest|vitest(?: run)?|(?:playwright|bun|cargo) test|cargo nextest run"
    r"|(?:npm|pnpm|yarn) (?:run )?test(?: --)?)"
    r" (?!(?:run|watch|src|lib|tests?|spec|__tests__)\b)(\w[\w-]*+)(?: |$)"
)
_GO_PACKAGE = re.compile(r"\./\w.*")
_PYTHON_MODULE = re.compile(r"(?!discover$|test$)[a-z][\w.]*")
_SUITE_NAME = re.compile(r"(?:tests?[:_-][\w:-]+|[\w-]+[:_-]tests?|[a-z]+Test)")
_OPTIONS_WITH_PATH = programs.names(
    "-c -C -f -o -p --config --cov --ignore --rootdir --prefix --cwd --project --manifest-path --require "
    "--import --reporter --test-dir --junitxml -project -workspace"
)


def is_test_command(step: ShellStep, more: Sequence[str]) -> bool:
    """Tells a test command by name. `more` has the first words of the user's own, which may hold a `*`."""
    typed = " ".join([step.path, *step.arguments[:40]])[:1000] if more else ""
    if any(fnmatchcase(f"{text} ", f"{glob} *") for glob in more for text in (typed, step.text)):
        return True
    if runs_nothing(step):
        return False
    if _NAMED.match(step.text) or _SCRIPT.search(step.path[-200:]):
        return True
    if programs.runs_scripts(step.program):
        script, *rest = [word[-200:] for word in step.operands[:2]] or [""]
        named = " ".join([programs.name_of(script), *rest])
        is_inline = not {"-c", "-e", "--check"}.isdisjoint(step.arguments[:2])
        return not is_inline and bool(_SCRIPT.search(script) or _NAMED.match(named))
    return False


def runs_nothing(step: ShellStep) -> bool:
    """Tells whether it only lists or compiles tests."""
    return bool(_RUNS_NOTHING.search(step.text))


def goes_on_after_a_failure(step: ShellStep) -> bool:
    """Tells whether it runs several projects in turn, and may end as if none of them had failed."""
    return bool(_GOES_ON.match(step.text))


def picked_tests(step: ShellStep) -> list[str]:
    """Lists the tests, files or packages picked out. A top folder, as in `pytest tests/`, is the suite."""
    words = [] if step.program == "git" else [word[-200:] for word in step.arguments[:40]]
    starts_with_a_script = words and "." in words[0] and programs.runs_scripts(step.program)
    if starts_with_a_script and not _NAMED_AS_A_TEST.search(words[0]):
        words = words[1:]
    selecting = _SELECTING_OPTIONS.union(_OWN_SELECTING_OPTIONS.get(step.program, ()))
    picked = [name[1]] if (name := _NAME_FILTER.match(step.text)) else []
    for before, word in pairwise(["", *words]):
        if (
            before in selecting
            or re.split("[=:]", word)[0] in selecting
            or (not word.startswith("-") and before not in _OPTIONS_WITH_PATH and _names_tests(step, word))
        ):
            picked.append(word)
    return picked


def suite_name(step: ShellStep) -> str:
    """Names the task, such as `test:e2e`, where it is one of several."""
    return next((word for word in step.operands[:3] if _SUITE_NAME.fullmatch(word[:200])), "")


def _names_tests(step: ShellStep, word: str) -> bool:
    if step.program in ("unittest", "manage.py") or "manage.py" in step.arguments[:1]:
        return bool(_PYTHON_MODULE.fullmatch(word)) and "discover" not in step.arguments[:2]
    if _NO_TEST_FILE.search(word):  # a report, or settings
        return False
    return bool(_TEST_FILE.fullmatch(word) or (step.program == "go" and _GO_PACKAGE.fullmatch(word)))
