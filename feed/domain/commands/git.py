"""What a step of git does to the files of the work tree."""

import re
from itertools import pairwise

from feed.domain.commands.steps import ShellStep

COMMIT_LINE = re.compile(r"^\[[^\]\n]{1,200} (?P<hash>[0-9a-f]{7,64})\] (?P<subject>.*+)", re.MULTILINE)

_MESSAGE_OPTION = re.compile(r"-[anqsv]{0,4}m|--message=?")
_SHORT_NO_VERIFY = re.compile(r"-[aqsv]{0,4}n")
# Tells `git checkout cart.py` from `git checkout release/1.2`.
_FILE = re.compile(r"^\.$|^\./|/$|\*|\.[A-Za-z][A-Za-z0-9]{0,5}$(?<!\.x)|(?:Make|Docker|Gem)file$")


def is_dry_run(step: ShellStep) -> bool:
    return step.has_option("n" if step.git_command in ("push", "clean") else "", "--dry-run", "--help")


def message_of(step: ShellStep) -> str:
    """Finds the message that a commit or a merge is given in the line."""
    for word, following in pairwise([*step.arguments, ""]):
        if option := _MESSAGE_OPTION.match(word):
            return word[option.end() :] or following
    return step.stdin


def skips_hooks(step: ShellStep) -> bool:
    words = set(step.arguments) - {message_of(step)}
    is_commit = step.git_command == "commit"
    return "--no-verify" in words or (is_commit and any(map(_SHORT_NO_VERIFY.match, words)))


def restored_paths(step: ShellStep) -> list[str]:
    """Lists the files that `checkout` or `restore` overwrites."""
    if step.git_command not in ("checkout", "restore"):
        return []
    if step.git_command == "restore" and step.has_option("S", "--staged"):
        return step.operands[1:] if step.has_option("W", "--worktree") else []
    if "--" in step.arguments:
        return step.arguments[step.arguments.index("--") + 1 :]
    if step.git_command == "restore":
        source = step.value_of("-s", "--source")
        return [word for word in step.operands[1:] if word != source]
    if step.has_option("bBt", "--orphan", "--track"):
        return []
    # Of several words, only the first can be a branch.
    return [word for word in step.operands[1:2] if _FILE.search(word[-200:])] + step.operands[2:]


def discards_changes(step: ShellStep) -> bool:
    if step.git_command in ("checkout", "switch") and step.has_option("f", "--force", "--discard-changes"):
        return True
    settles_a_conflict = step.has_option("", "--ours", "--theirs")
    return bool(restored_paths(step)) and not settles_a_conflict


def while_stashed(steps: list[ShellStep]) -> range:
    """Finds the steps from a `git stash` to its `pop`, which see other code and leave the files alone."""
    stashes = [place for place, step in enumerate(steps) if step.git_command == "stash"]
    if len(stashes) < 2 or "pop" not in steps[stashes[-1]].arguments:
        return range(0)
    between = steps[stashes[0] : stashes[-1]]
    moves_on = any(step.git_command in ("pull", "merge", "rebase", "checkout", "switch") for step in between)
    return range(0) if moves_on else range(stashes[0], stashes[-1] + 1)
