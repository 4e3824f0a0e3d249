"""The files that a step of a command writes or deletes."""

import posixpath
import re
from enum import IntEnum
from itertools import pairwise
from typing import NamedTuple

from feed.domain import paths
from feed.domain.commands import git, programs
from feed.domain.commands.steps import Fate, ShellStep, with_sources
from feed.domain.edits import FileEdit, added_text


class ChangeLevel(IntEnum):
    """How much a call changed, from least to most."""

    NOTHING = 0
    POSSIBLY = 1  # it ran a program that nothing is known of
    FILES = 2  # it wrote, but nothing that would change what tests say
    CODE = 3


class Write(NamedTuple):
    change: ChangeLevel
    edits: tuple[FileEdit, ...] = ()  # of the files that the step names


class _Said(NamedTuple):
    """What the line's output tells of its writing."""

    nothing_new: bool  # git merged nothing
    fixed: bool  # a linter rewrote something


_FIXED = re.compile(r"\b[1-9]\d*+ (?:fixed|offenses? corrected)|\bFixed [1-9]")
_INSTALLS_OR_FORMATS = re.compile(
    r"\S+ (?:(?:pip|mod|run|tool) )?"
    r"(?:install|uninstall|add|remove|sync|update|upgrade|tidy|require|fmt|format|fix|generate|i)(?: |$)"
    r"|go get |npm ci|(?:black|isort|rustfmt|yarn)$|(?:black|isort|rustfmt) |.* (?:--fix|--write)(?: |$)"
    r"|(?:gofmt|goimports|gofumpt|prettier|shfmt) (?:\S+ )*?-w|clang-format -i|rubocop (?:\S+ )*?-[aA]\b"
    r"|tar -?x|unzip |rsync |mkdir |chmod |ln "
)
_SCRIPT_WRITES = re.compile(
    r"\.write_(?:text|bytes)\(|\.open\(['\"][wa]"
    r"|\bopen\((?:[^()\n]|\([^()\n]*+\)){1,200}, ?(?:mode=)?['\"](?:[wax]|r\+)"
    r"|(?:write|append)(?:Text)?File(?:Sync)?\(|\b(?:File|Bun|IO)\.write\b|file_put_contents\(|inplace=True"
    r"|\bshutil\.(?:copy|move|rmtree)|\bos\.(?:rename|replace|remove)\("
)
_SCRIPT_PATH = re.compile(
    r"""(?:(?:open|Path|File(?:Sync)?|File\.write|_contents)\(|(?<![=!])= ?|in \[)"""
    r"""['"]([\w./~-]{1,200}\.[A-Za-z]\w{0,9})['"]"""
)
_PLAIN_PATH = re.compile(r"[\w.~-]*+/[\w./-]++")
_IN_PLACE = re.compile(r"-[0-9Enprlaswz]{0,6}i(?!name|path|regex)|--in-?place")
# A fast-forward joins no two versions: it lands the tested branch, or catches up once that is merged.
_NOTHING_NEW = re.compile(r"Already up.to.date|Current branch \S+ is up to date|^Fast-forward$", re.MULTILINE)
_MERGES = programs.names("merge pull rebase cherry-pick revert am")
_DELETERS = programs.names("rm unlink rimraf rmdir rd del remove-item trash")
_REPORT = re.compile(r"\.(?:jsonl?|xml|csv|html|info|err|log|out|txt)$|/[^/.]++$")
_FOUND_BY = re.compile(r"(?<! -not)(?<! !) -(?:i?name|path) (\S++)(?! -prune -o )")
_BRACES = re.compile(r"([^{}]*+)\{([^{},]*+,[^{}]*+)\}([^{}]*+)")
_NO_ONE_FILE = re.compile(r"[*?{$]")


def find_writes(steps: list[ShellStep], output: str, project: str) -> list[Write]:
    """Works out what each step wrote, in the order of the steps."""
    said = _Said(
        nothing_new=any(step.git_command in _MERGES for step in steps) and bool(_NOTHING_NEW.search(output)),
        fixed=any(step.has_option("", "--fix", "--autocorrect") for step in steps)
        and bool(_FIXED.search(output)),
    )
    stashed = git.while_stashed(steps)
    return [
        Write(ChangeLevel.POSSIBLY)
        if place in stashed or step.is_remote
        else _write(step, source, project, said)
        for place, (step, source) in enumerate(with_sources(steps))
    ]


def change_to(files: list[str], project: str) -> ChangeLevel:
    if any(paths.is_code(path, project) for path in files):
        return ChangeLevel.CODE
    return ChangeLevel.FILES if files else ChangeLevel.NOTHING


def targets_of(step: ShellStep, source: ShellStep | None) -> list[str]:
    """Lists the paths or patterns that `rm` or `find` works on. `source` is piped into it."""
    if step.program == "find":
        root = next(iter(step.operands), ".")
        names = _FOUND_BY.findall(step.text)
        return [paths.resolve(posixpath.join(root, name), step.folder) for name in names or [""]]
    targets = [word for word in step.operands if word.lower() not in ("/s", "/q", "{}")]
    if not targets and not step.has_option("", "--help", "--version"):  # `xargs` supplies them
        return targets_of(source, None) if source and source.program == "find" else [step.folder]
    return [paths.resolve(path, step.folder) for target in targets for path in _without_braces(target)]


def redirected_files(step: ShellStep) -> list[str]:
    return [path for path in step.outputs if not path.startswith("/dev/") and not path.endswith("$null")]


def find_deletes(step: ShellStep) -> bool:
    return "-delete" in step.arguments or step.value_of("-exec", "-execdir") == "rm"


def _without_braces(word: str) -> list[str]:
    braces = _BRACES.fullmatch(word) if len(word) < paths.LONGEST else None
    return [braces[1] + choice + braces[3] for choice in braces[2].split(",")] if braces else [word]


def _write(step: ShellStep, source: ShellStep | None, project: str, said: _Said) -> Write:
    if step.fate is Fate.SKIPPED or step.program == "[[":  # where `>` compares
        return Write(ChangeLevel.NOTHING)
    files = redirected_files(step)
    if step.took_effect:
        files += _named_files(step, source)
    kept = [path for path in files if not paths.is_temporary(path, project)]
    # Deleting a build, or saving a program's output, is no edit.
    saves_output = _saves_output(step, source)
    if saves_output or step.program in _DELETERS or step.program == "find":
        kept = [path for path in kept if not paths.is_disposable(path, project)]
    if saves_output:
        kept = [path for path in kept if not _REPORT.search(path)]
    change = max(change_to(kept, project), _unnamed_change(step, project, said))
    if files and not step.outputs:
        change = max(change, ChangeLevel.POSSIBLY)
    named = [path for path in kept if not _NO_ONE_FILE.search(path) and path != step.folder]
    # Only a here-document shows what was written.
    text = step.stdin if step.program in ("cat", "tee") and len(named) == 1 else ""
    return Write(change, tuple(added_text(path, text) for path in named))


def _saves_output(step: ShellStep, source: ShellStep | None) -> bool:
    producer = source if step.program == "tee" else step if step.outputs else None
    return producer is not None and programs.may_launch(producer.program, producer.arguments)


def _named_files(step: ShellStep, source: ShellStep | None) -> list[str]:
    if step.program == "find":
        return targets_of(step, None) if find_deletes(step) or edits_in_place(step) else []
    if step.program in _DELETERS:
        return targets_of(step, source)
    names = (name for word in _written_names(step) for name in _without_braces(word) if name not in ("", "-"))
    resolved = (paths.resolve(name, step.folder) for name in names)
    return [path for path in resolved if not path.startswith("/dev/")]


def _written_names(step: ShellStep) -> list[str]:
    operands = step.operands
    if edits_in_place(step):
        return _edited_in_place(step) or ["*"]
    match step.program:
        case "tee" | "sponge" | "touch":
            return operands
        case "sd":
            return operands[2:]
        case "mv":
            return operands[:-1] + _destinations(operands)
        case "cp":
            return _destinations(operands)
        case "set-content" | "add-content" | "out-file":
            return [step.value_of("-Path", "-FilePath", "-LiteralPath") or next(iter(operands), "*")]
        case "curl" | "wget":
            return [step.value_of("-o" if step.program == "curl" else "-O", "--output")]
        case "git" if step.git_command in ("rm", "mv") and "--cached" not in step.arguments:
            return operands[1:]
    return git.restored_paths(step)


def _destinations(operands: list[str]) -> list[str]:
    """Lists the files that `cp` or `mv` makes. The last operand may be their folder."""
    *sources, last = operands or [""]
    if last.endswith(("/", ".")) or len(sources) > 1:
        return [posixpath.join(last, posixpath.basename(path)) for path in sources]
    return [last]


def writes_by_script(step: ShellStep) -> bool:
    return bool(_SCRIPT_WRITES.search(step.inline_script))


def edits_in_place(step: ShellStep) -> bool:
    if step.program in ("awk", "gawk"):
        return step.value_of("-i") == "inplace"
    editor = step.value_of("-exec") if step.program == "find" else step.program
    return editor in ("sed", "gsed", "perl", "ruby", "yq") and any(map(_IN_PLACE.match, step.arguments))


def _edited_in_place(step: ShellStep) -> list[str]:
    scripts = {
        word
        for option, word in pairwise(step.arguments)
        if re.fullmatch(r"-\w{0,6}e|-f|--expression", option)
    }
    operands = [word for word in step.operands if word not in (".bak", "{}", "inplace")]
    return [word for word in operands if word not in scripts] if scripts else operands[1:]


def _unnamed_change(step: ShellStep, project: str, said: _Said) -> ChangeLevel:
    """Tells what a step changes beside the files that it names."""
    if programs.only_looks(step.program, step.arguments):
        return ChangeLevel.NOTHING
    change = _git_change(step, said) if step.program == "git" else _program_change(step, project, said)
    return min(change, ChangeLevel.POSSIBLY) if paths.is_temporary(step.folder, project) else change


def _git_change(step: ShellStep, said: _Said) -> ChangeLevel:
    if step.has_option("", "--check", "--stat", "--cached", "--abort") or git.is_dry_run(step):
        return ChangeLevel.POSSIBLY
    if step.git_command in _MERGES:
        # One that stops at a conflict has changed files too.
        return ChangeLevel.POSSIBLY if said.nothing_new else ChangeLevel.CODE
    rewrites = (
        step.git_command == "apply"
        or step.operands[:2] in (["stash", "pop"], ["stash", "apply"])
        or (step.git_command == "reset" and "--hard" in step.arguments)
    )
    if rewrites and step.took_effect:
        return ChangeLevel.CODE
    return ChangeLevel.FILES if step.git_command == "clean" and step.took_effect else ChangeLevel.POSSIBLY


def _program_change(step: ShellStep, project: str, said: _Said) -> ChangeLevel:
    if step.program in ("patch", "apply_patch") and step.took_effect and "--dry-run" not in step.arguments:
        return ChangeLevel.CODE
    if writes_by_script(step):
        given = [word for word in step.operands if _PLAIN_PATH.fullmatch(word)]
        mentioned = [
            paths.resolve(path, step.folder) for path in given + _SCRIPT_PATH.findall(step.inline_script)
        ]
        kept = [path for path in mentioned if not paths.is_temporary(path, project)]
        return max(change_to(kept, project), ChangeLevel.POSSIBLY) if mentioned else ChangeLevel.CODE
    if said.fixed and step.has_option("", "--fix", "--autocorrect"):
        return ChangeLevel.CODE
    only_checks = step.has_option("", "--check", "--dry-run")
    if step.took_effect and not only_checks and _INSTALLS_OR_FORMATS.match(step.text):
        return ChangeLevel.FILES
    return ChangeLevel.POSSIBLY
