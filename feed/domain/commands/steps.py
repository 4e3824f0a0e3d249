"""The programs that a command line runs: each without its wrappers, in its folder, and with its fate."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property, lru_cache
from itertools import pairwise

from feed.domain import paths
from feed.domain.commands import lexer, programs
from feed.domain.events import Status

_KEYWORDS = programs.names("{ do then else")
_CONDITIONS = programs.names("if elif while until !")
_VARIABLE = re.compile(r"\$(?:\{(\w++)\}|(\w++)|(\(\w++\)))")
_PLAIN_VALUE = re.compile(r"[\w.*][\w./*-]*+")
_SCRIPT_FLAG = re.compile(r"-[a-z]{0,4}c|-Command|/[cC]")
_COMPLAINT = re.compile(r"^(?:\S{1,40}: (?:line )?\d++: |\(eval\):|zsh:)?([\w.-]{1,40}):", re.MULTILINE)
_GIT_COMPLAINT = re.compile(
    r"^(?:fatal: |error: (?:pathspec|failed to push|could not apply|Your local|The branch|branch|cannot)"
    r"|CONFLICT |nothing (?:added )?to commit|no changes added to commit)",
    re.MULTILINE,
)
_USUAL_FAILURES = ("1", "2", "101")
_DEEPEST_SCRIPT = 2


class Fate(Enum):
    SUCCEEDED = auto()  # an exit status proves it
    RAN = auto()  # as far as can be told
    FAILED = auto()  # the likeliest cause of the line's failure, or shown by an `echo`
    SKIPPED = auto()  # after that one


@dataclass(frozen=True)
class ShellStep:
    program: str  # its name, without a folder and in lower case
    path: str  # the program as it was typed
    arguments: list[str]  # for git, from the subcommand on
    folder: str
    outputs: list[str]  # the files that it is redirected to
    stdin: str
    then: str  # the operator after it, as in `lexer.SimpleCommand`
    span: tuple[int, int]  # its place in the command line
    is_condition: bool  # as in `if pytest`, whose failure is not the line's
    is_remote: bool  # it runs over ssh
    fate: Fate = Fate.RAN

    @cached_property
    def text(self) -> str:
        """Joins its first words, for patterns to match. A space stands only between words."""
        return " ".join([self.program, *(word[-200:].replace(" ", "_") for word in self.arguments[:40])])

    @cached_property
    def operands(self) -> list[str]:
        return [word for word in self.arguments if word and not word.startswith("-")]

    @property
    def took_effect(self) -> bool:
        return self.fate in (Fate.SUCCEEDED, Fate.RAN)

    @property
    def git_command(self) -> str:
        return self.arguments[0] if self.program == "git" and self.arguments else ""

    @property
    def inline_script(self) -> str:
        """Gives the program that an interpreter is handed in the line itself, with its arguments."""
        is_interpreter = programs.INTERPRETER.fullmatch(self.program)
        return "\n".join([*self.arguments, self.stdin]) if is_interpreter else ""

    def has_option(self, letters: str, *long_names: str) -> bool:
        """Finds a short option also among others, as the `f` of `-rf`."""
        for word in self.arguments:
            if word.partition("=")[0] in long_names:
                return True
            if word[:1] == "-" and word[1:].isalpha() and any(letter in word for letter in letters):
                return True
        return False

    def value_of(self, *options: str) -> str:
        pairs = pairwise(self.arguments)
        return next((value for option, value in pairs if option in options), "")


def steps_of(command: str, folder: str) -> list[ShellStep]:
    return list(_remembered(command, folder))


@lru_cache(maxsize=32)  # a live call is read as it starts, and again as it ends
def _remembered(command: str, folder: str) -> tuple[ShellStep, ...]:
    return tuple(_read(command, folder, {"(mktemp)": "/tmp/mktemp"}, _DEEPEST_SCRIPT))


def _read(command: str, folder: str, variables: dict[str, str], depth: int) -> Iterator[ShellStep]:
    folders: dict[tuple[int, ...], str] = {(): folder}
    for simple in lexer.split(command):
        scopes = (simple.scope[:length] for length in range(len(simple.scope), -1, -1))
        here = next(folders[scope] for scope in scopes if scope in folders)
        step = _step(simple, here, variables)
        if step.program == "for" and step.arguments[1:2] == ["in"]:
            variables[step.arguments[0]] = _one_of(step.arguments[2:])
        elif step.program in ("cd", "pushd", "popd", "set-location"):
            target = next(iter(step.operands), "")
            is_known = target and not target.startswith("$(")
            folders[simple.scope] = paths.resolve(target, here) if is_known else folder
        script = _script(step) if depth else ""
        if script and (inner := list(_read(script, here, variables, depth - 1))):
            last = inner.pop()
            inner.append(replace(last, then=last.then or step.then, outputs=last.outputs + step.outputs))
            yield from (
                replace(each, span=step.span, is_remote=step.is_remote or each.is_remote) for each in inner
            )
        else:
            yield step


def _step(simple: lexer.SimpleCommand, folder: str, variables: dict[str, str]) -> ShellStep:
    words = [_expanded(word, variables) for word in simple.words]
    first = 0
    for word in words:
        if assignment := programs.ASSIGNMENT.fullmatch(word):
            variables[assignment[1]] = _expanded(assignment[2], variables)
        elif word not in _KEYWORDS and word not in _CONDITIONS and word != "export":
            break
        first += 1
    path, *arguments = programs.unwrap(words[first:]) or [":"]
    program = programs.name_of(path)
    if program == "git":
        options = programs.git_options(arguments)
        if "-C" in arguments[: min(options, len(arguments) - 1)]:
            folder = paths.resolve(arguments[arguments.index("-C") + 1], folder)
        arguments = arguments[options:]
    return ShellStep(
        program=program,
        path=path,
        arguments=arguments,
        folder=folder,
        outputs=[paths.resolve(_expanded(output, variables), folder) for output in simple.outputs],
        stdin=simple.stdin,
        then=simple.then,
        span=(simple.start, simple.end),
        is_condition=not _CONDITIONS.isdisjoint(words[:first]),
        is_remote="ssh" in words[first : first + 1],
    )


def _one_of(words: list[str]) -> str:
    """Spells a loop's values as one word with braces. Empty unless they are plain."""
    if not all(map(_PLAIN_VALUE.fullmatch, words)):
        return ""
    return "{" + ",".join(words) + "}" if len(words) > 1 else "".join(words)


def _expanded(word: str, variables: dict[str, str]) -> str:
    """Fills in the variable that a path starts with, where the line itself has set it."""
    variable = _VARIABLE.match(word)
    value = variables.get(variable[1] or variable[2] or variable[3]) if variable else None
    return value[: paths.LONGEST] + word[variable.end() :] if variable and value else word


def _script(step: ShellStep) -> str:
    """Finds what a shell is given to run, as in `bash -c`."""
    if step.program == "eval" and not any(word.startswith("$(") for word in step.arguments):
        return " ".join(step.arguments)
    if step.program not in programs.SHELLS:
        return ""
    for place, word in enumerate(step.arguments[:-1]):
        if _SCRIPT_FLAG.fullmatch(word):
            takes_the_rest = step.program in ("cmd", "pwsh", "powershell")
            script = " ".join(step.arguments[place + 1 : None if takes_the_rest else place + 2])
            return "" if script.startswith("$(") else script
    return "" if step.operands else step.stdin


def with_sources(steps: list[ShellStep]) -> Iterator[tuple[ShellStep, ShellStep | None]]:
    """Pairs each step with the one that is piped into it."""
    for before, step in zip([None, *steps], steps, strict=False):
        yield step, before if before and before.then == "|" else None


def with_fates(steps: list[ShellStep], status: Status, output: str) -> list[ShellStep]:
    """Works out from the line's one exit status, and its output, how each step fared."""
    fates = [Fate.RAN] * len(steps)
    chain = _last_chain(steps)
    if status is Status.SUCCESS:
        for place in chain:
            fates[place] = Fate.SUCCEEDED
    elif status in (Status.FAILURE, Status.INTERRUPTED) and chain:
        complainers = {match[1] for match in _COMPLAINT.finditer(output)}
        if _GIT_COMPLAINT.search(output):
            complainers.add("git")
        suspects = (
            place
            for place in chain
            if steps[place].program in complainers or not programs.says_when_it_fails(steps[place].program)
        )
        culprit = next(suspects, chain[-1])
        fates[culprit:] = [Fate.FAILED] + [Fate.SKIPPED] * (len(steps) - culprit - 1)
    echoes = [(place, step) for place, step in enumerate(steps[1:]) if step.program == "echo"]
    printed = set(output.splitlines()) if echoes else set()
    for place, echo in echoes:
        fates[place] = _echoed_fate(steps[place], " ".join(echo.arguments), printed) or fates[place]
    return [
        step if fate is step.fate else replace(step, fate=fate)
        for step, fate in zip(steps, fates, strict=True)
    ]


def _echoed_fate(step: ShellStep, text: str, printed: set[str]) -> Fate | None:
    """Reads what the `echo` after a step tells of it, as in `a || echo no` and `a; echo "status $?"`."""
    if step.then == "||":
        return Fate.FAILED if text in printed else None
    if step.then != ";" or "$?" not in text:
        return None
    if any(text.replace("$?", status) in printed for status in _USUAL_FAILURES):
        return Fate.FAILED
    return Fate.SUCCEEDED if text.replace("$?", "0") in printed and not step.is_condition else None


def _last_chain(steps: list[ShellStep]) -> list[int]:
    """Finds the steps that must all succeed for the line to: those that `&&` joins to its end."""
    settings = [step for step in steps if step.program == "set" and "+o" not in step.arguments]
    joining = {"&&", ""}
    if any("pipefail" in step.arguments for step in settings):
        joining.add("|")
    if any(step.has_option("e") for step in settings):
        joining.add(";")
    chain: list[int] = []
    for place in reversed(range(len(steps))):
        step = steps[place]
        if step.then == "||" and chain:
            chain.pop()  # what follows it may never have run
        if step.then not in joining and step.then != "|":
            break
        if step.then in joining and not step.is_condition:
            chain.append(place)
    return chain[::-1]
