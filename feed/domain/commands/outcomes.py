"""The commits, pushes and pull requests that a command made."""

import re
from enum import StrEnum
from typing import NamedTuple

from feed.domain import paths
from feed.domain.commands import git
from feed.domain.commands.steps import Fate, ShellStep
from feed.domain.text import one_line

_LONGEST_SUBJECT = 200
_MOST_COMMITS = 100  # of one call

_COMMITTING = ("commit", "cherry-pick", "revert", "rebase", "merge", "am")
_NOTHING_COMMITTED = re.compile(r"nothing (?:added )?to commit|no changes added to commit")
_LOG_LINE = re.compile(r"^([0-9a-f]{7,64}) (?:\([^)\n]{1,200}\) )?(.++)", re.MULTILINE)
_STATISTICS = re.compile(r"^ (?:\d++ files? changed|create mode \d)", re.MULTILINE)
# A fetch reports its branches alike, but under "From".
_PUSHED = re.compile(r"^ ?[ +*]? *+(?:\[new \w++\]|[0-9a-f.]{16,}+) ++\S++ ++-> ", re.MULTILINE)
_FETCHED = re.compile(r"^From \S++\n(?: .*+\n?)*+", re.MULTILINE)
_NOTHING_PUSHED = re.compile(r"Everything up-to-date|error: failed to push")
_OPENS_PULL_REQUEST = re.compile(
    r"gh (?:(?:-R|--repo) \S+ )?pr (?:create|new)|glab mr create|hub pull-request|gt submit|tea pr"
)
_OPEN_ALREADY = re.compile(r"request (?:for .{0,400} )?already exists")
_PULL_REQUEST = re.compile(
    r"https?://[\w.:-]{1,200}+/[\w./~-]{1,300}?/(?:pull|pulls|merge_requests|pull-requests)/\d++(?![\w#/])"
)


class OutcomeKind(StrEnum):
    COMMIT = "commit"
    AMEND = "amend"  # a commit in place of the session's last one, if it made any
    PUSH = "push"
    PULL_REQUEST = "pull_request"


class CommandOutcome(NamedTuple):
    kind: OutcomeKind
    name: str = ""  # a pull request's address, or a commit's hash where the output shows it
    subject: str = ""  # of a commit


def find_outcomes(steps: list[ShellStep], output: str, project: str) -> list[CommandOutcome]:
    pushes = [CommandOutcome(OutcomeKind.PUSH)] if _has_pushed(steps, output, project) else []
    return _commits(steps, output, project) + pushes + _pull_requests(steps, output)


def pull_requests_named(text: str) -> list[CommandOutcome]:
    urls = dict.fromkeys(url for url in _PULL_REQUEST.findall(text) if "/api." not in url)
    return [CommandOutcome(OutcomeKind.PULL_REQUEST, url) for url in urls]


def _commits(steps: list[ShellStep], output: str, project: str) -> list[CommandOutcome]:
    """Finds the commits of git's own steps. Scripts and test suites commit to repositories of their own."""
    makers = [step for step in _real_git_steps(steps, project) if step.git_command in _COMMITTING]
    if not makers:
        return []
    found = [(line["hash"], line["subject"]) for line in git.COMMIT_LINE.finditer(output)]
    if not found and not _NOTHING_COMMITTED.search(output):
        logged = {subject.strip(): short_hash for short_hash, subject in _LOG_LINE.findall(output)}
        # `| tail` may have left only the statistics, which other commands of git print too.
        others = {step.git_command for step in steps} - {"", "add", "commit", "push", "status"}
        counted = not others and bool(_STATISTICS.search(output))
        for step in makers:
            subject = _subject(step)
            is_shown = step.took_effect and (counted or subject in logged)
            if step.git_command == "commit" and (step.fate is Fate.SUCCEEDED or is_shown):
                found.append((logged.get(subject, ""), subject))
    merges = [step for step in makers if step.git_command == "merge"]
    if merges and "Merge made by " in output:
        found.append(("", _subject(merges[0]) or " ".join(["Merge", *merges[0].operands[1:2]])))
    kinds = [OutcomeKind.AMEND if "--amend" in step.arguments else OutcomeKind.COMMIT for step in makers]
    if len(kinds) != len(found):  # which step made which commit is not known
        kinds = [OutcomeKind.COMMIT] * len(found)
    return [
        CommandOutcome(kind, name, one_line(subject, _LONGEST_SUBJECT))
        for kind, (name, subject) in zip(kinds, found[:_MOST_COMMITS], strict=False)
    ]


def _has_pushed(steps: list[ShellStep], output: str, project: str) -> bool:
    pushes = [
        step
        for step in _real_git_steps(steps, project)
        if step.git_command == "push"
        and not step.has_option("d", "--delete")
        and not step.operands[-1].startswith(":")
    ]
    if not pushes:
        return False
    succeeded = any(step.fate is Fate.SUCCEEDED for step in pushes)
    tracks = any(step.has_option("u", "--set-upstream") for step in pushes) and "set up to track" in output
    if _PUSHED.search(_FETCHED.sub("", output)):
        return True
    return (succeeded or tracks) and not _NOTHING_PUSHED.search(output)


def _pull_requests(steps: list[ShellStep], output: str) -> list[CommandOutcome]:
    """Finds the pull requests that it opened, and not those that it only looked at."""
    openers = sum(map(_opens_pull_request, steps))
    if not openers or _OPEN_ALREADY.search(output):
        return []
    return pull_requests_named(output)[-openers:]


def _opens_pull_request(step: ShellStep) -> bool:
    if step.text.startswith("gh api "):
        posts = step.value_of("-X", "--method") != "GET" and step.has_option("fF", "--field", "--input")
        return posts and any(word.endswith("/pulls") for word in step.operands)
    return bool(_OPENS_PULL_REQUEST.match(step.text))


def _real_git_steps(steps: list[ShellStep], project: str) -> list[ShellStep]:
    """Leaves out other programs, dry runs and scratch repositories."""
    return [
        step
        for step in steps
        if step.program == "git" and not git.is_dry_run(step) and not paths.is_temporary(step.folder, project)
    ]


def _subject(step: ShellStep) -> str:
    return git.message_of(step).strip().partition("\n")[0].strip()
