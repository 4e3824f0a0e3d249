"""The steps of a command that destroy work or skip a safeguard."""

import re
from dataclasses import dataclass
from enum import StrEnum

from feed.domain import paths
from feed.domain.commands import git, programs
from feed.domain.commands.steps import ShellStep, steps_of, with_sources
from feed.domain.commands.writes import find_deletes, targets_of, writes_by_script


class RiskReason(StrEnum):
    FORCE_PUSH = "force push"
    HARD_RESET = "hard reset"
    CLEAN = "untracked files deleted"
    DISCARD = "changes discarded"
    BRANCH_DELETE = "branch deleted by force"
    STASH_DROP = "stash dropped"
    NO_VERIFY = "hooks skipped"
    RECURSIVE_DELETE = "recursive delete"
    DROP = "DROP or TRUNCATE"
    PIPED_DOWNLOAD = "download piped to a shell"


@dataclass(frozen=True, slots=True)
class Risk:
    reason: RiskReason
    start: int  # the step's place in the command line
    end: int


# What git prints when the step has worked, and when it has not.
_PROOFS = {
    RiskReason.FORCE_PUSH: re.compile(r"\(forced update\)"),
    RiskReason.HARD_RESET: re.compile(r"HEAD is now at "),
    RiskReason.BRANCH_DELETE: re.compile(r"Deleted branch "),
    RiskReason.STASH_DROP: re.compile(r"Dropped (?:refs/)?stash"),
    RiskReason.DISCARD: re.compile(r"Updated [1-9]\d* paths? from "),
    RiskReason.NO_VERIFY: git.COMMIT_LINE,
}
_REFUSALS = {
    RiskReason.FORCE_PUSH: re.compile(r"error: failed to push"),
    RiskReason.DISCARD: re.compile(r"error: pathspec |Updated 0 paths"),
    RiskReason.BRANCH_DELETE: re.compile(r"error: (?:branch \S+ not found|[Cc]annot delete branch)"),
}

_DATABASE_CLIENTS = programs.names(
    "psql pgcli mysql mariadb sqlite3 duckdb sqlcmd sqlplus clickhouse clickhouse-client cockroach cqlsh "
    "snowsql bq turso wrangler supabase prisma"
)
_DROP = re.compile(
    r"(?:^(?:-[ec])?|[;=])[ \t]*+(?:(?:ALTER\s++TABLE\s++\S{1,200}+\s++)?"
    r"DROP\s++[A-Z]++|TRUNCATE)\s",
    re.IGNORECASE | re.MULTILINE,
)
_EXECUTES_DROP = re.compile(
    r"""(?i)(?:execute\w{0,8}|exec|query)\((?:text\()?f?['"`]{1,3}\s*+(?:DROP|TRUNCATE)\s"""
)
# Not an indented statement, which may never be reached.
_SCRIPT_DELETES = re.compile(
    r"""(?:^|; ?)(?:shutil\.rmtree|(?:fs|require\(.{1,12}\))\.rm(?:dir)?Sync(?=.{1,200}recursive))"""
    r"""\(['"]([^'"\n]{1,200}+)['"]""",
    re.MULTILINE,
)
_DOWNLOADERS = programs.names("curl wget iwr irm invoke-webrequest invoke-restmethod")


def risks_in(command: str, folder: str = "") -> list[Risk]:
    """Finds what a command would risk if all of it ran, for one that waits to be approved."""
    folder = paths.resolve("", folder)
    return find_risks(steps_of(command, folder), "", folder)


def find_risks(steps: list[ShellStep], output: str, project: str) -> list[Risk]:
    suspects = [
        (step, reason)
        for step, source in with_sources([step for step in steps if not _passes_on(step)])
        if (reason := _reason(step, source, project))
    ]
    reasons = {reason for _, reason in suspects}
    proven = {reason for reason in reasons & _PROOFS.keys() if _PROOFS[reason].search(output)}
    refused = {reason for reason in reasons & _REFUSALS.keys() if _REFUSALS[reason].search(output)}
    return [
        Risk(reason, *step.span)
        for step, reason in suspects
        if reason in proven or (step.took_effect and reason not in refused)
    ]


def _passes_on(step: ShellStep) -> bool:
    """Tells whether a step in the middle of a pipe only unpacks or copies what goes through."""
    return step.then == "|" and step.program in ("gunzip", "gzip", "zcat", "xz", "base64", "tee", "tr")


def _reason(step: ShellStep, source: ShellStep | None, project: str) -> RiskReason | None:
    if step.program == "git":
        return None if paths.is_temporary(step.folder, project) else _git_reason(step)
    deleted = targets_of(step, source) if _is_recursive(step) else _deleted_by_script(step)
    if not all(paths.is_disposable(path, project) for path in deleted):
        return RiskReason.RECURSIVE_DELETE
    if _drops_data(step, source):
        return RiskReason.DROP
    if source and source.program in _DOWNLOADERS and _runs_its_input(step):
        return RiskReason.PIPED_DOWNLOAD
    return None


def _git_reason(step: ShellStep) -> RiskReason | None:
    if git.is_dry_run(step):
        return None
    match step.git_command:
        case "push" if step.has_option("f", "--force", "--force-with-lease", "--mirror"):
            return RiskReason.FORCE_PUSH
        case "push" if any(word.startswith("+") for word in step.operands):
            return RiskReason.FORCE_PUSH
        case "reset" if step.has_option("", "--hard"):
            return RiskReason.HARD_RESET
        case "clean" if step.has_option("f", "--force"):
            return RiskReason.CLEAN
        case "branch" if step.has_option("D") or (
            step.has_option("d", "--delete") and step.has_option("f", "--force")
        ):
            return RiskReason.BRANCH_DELETE
        case "stash" if step.operands[1:2] in (["drop"], ["clear"]):
            return RiskReason.STASH_DROP
        case _ if git.skips_hooks(step):
            return RiskReason.NO_VERIFY
    return RiskReason.DISCARD if git.discards_changes(step) else None


def _is_recursive(step: ShellStep) -> bool:
    if step.program == "find":
        return find_deletes(step) and "-empty" not in step.arguments
    if step.program in ("rmdir", "rd", "del"):
        return "/s" in step.text.lower().split()
    if step.program == "remove-item":
        return " -r" in step.text.lower()
    return step.program == "rimraf" or (step.program == "rm" and step.has_option("rR", "--recursive"))


def _deleted_by_script(step: ShellStep) -> list[str]:
    """Lists the folders that an inline script deletes by name."""
    return [paths.resolve(path, step.folder) for path in _SCRIPT_DELETES.findall(step.inline_script)]


def _drops_data(step: ShellStep, source: ShellStep | None) -> bool:
    if _EXECUTES_DROP.search(script := step.inline_script):
        return ":memory:" not in script and not writes_by_script(step)  # or it is only text for a file
    if step.program not in _DATABASE_CLIENTS and "dbshell" not in step.arguments:
        return step.program == "dropdb" or (step.program == "mysqladmin" and "drop" in step.operands)
    texts = [*step.arguments, step.stdin]
    if source and source.program in ("echo", "printf", "cat"):
        texts += [*source.arguments, source.stdin]
    return ":memory:" not in step.arguments and any(map(_DROP.search, texts))


def _runs_its_input(step: ShellStep) -> bool:
    if step.program in programs.SHELLS or step.program in ("iex", "invoke-expression", "eval", "source", "."):
        return True
    return bool(programs.INTERPRETER.fullmatch(step.program)) and step.arguments[:1] in ([], ["-"])
