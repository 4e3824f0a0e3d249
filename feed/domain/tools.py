"""What a tool call means, whichever client made it."""

import hashlib
import re
import shlex
from collections.abc import Mapping
from enum import StrEnum
from typing import Any, NamedTuple

import orjson

from feed.domain import edits, shell
from feed.domain.text import lines_cut, one_line

Input = Mapping[str, Any] | None


class ToolKind(StrEnum):
    SHELL = "shell"
    READ = "read"
    EDIT = "edit"
    SEARCH = "search"
    WEB = "web"
    AGENT = "agent"
    TODO = "todo"
    QUESTION = "question"
    PLAN = "plan"
    POLL = "poll"  # looks at a background job, or waits for one
    OTHER = "other"


class Todo(NamedTuple):
    text: str
    status: str  # "pending", "in_progress", "completed" or "cancelled"


# For each kind: Claude Code's names, then Codex's, then Gemini CLI's.
_NAMES = {
    ToolKind.SHELL: "Bash PowerShell exec_command shell shell_command local_shell run_shell_command",
    ToolKind.READ: "Read NotebookRead view_image read_file read_many_files",
    ToolKind.EDIT: "Edit MultiEdit Write NotebookEdit apply_patch replace write_file",
    ToolKind.SEARCH: "Grep Glob LS grep_files list_dir glob grep_search search_file_content list_directory",
    ToolKind.WEB: "WebFetch WebSearch web_search web_fetch google_web_search",
    ToolKind.AGENT: "Agent Task spawn_agent invoke_agent delegate_to_agent codebase_investigator",
    ToolKind.TODO: "TodoWrite TaskCreate TaskUpdate update_plan write_todos",
    ToolKind.QUESTION: "AskUserQuestion request_user_input ask_user",
    ToolKind.PLAN: "ExitPlanMode exit_plan_mode",
    ToolKind.POLL: "BashOutput TaskOutput AgentOutputTool Monitor Sleep write_stdin wait wait_agent sleep "
    "read_background_output list_background_processes",
}
_KINDS = {name: kind for kind, names in _NAMES.items() for name in names.split()}

_LONGEST_ARGUMENT = 200
_PATH_FIELDS = ("file_path", "absolute_path", "notebook_path", "path", "dir_path", "plan_path")
_TELLING_FIELDS = (
    "command",
    "url",
    "query",
    "pattern",
    *_PATH_FIELDS,
    "skill",
    "name",
    "title",
    "description",
)
_TELLING_FIELDS_BY_KIND = {
    ToolKind.READ: (*_PATH_FIELDS, "include", "paths"),
    ToolKind.EDIT: _PATH_FIELDS,
    ToolKind.WEB: ("url", "query", "prompt"),
    ToolKind.AGENT: ("description", "task_name", "objective", "prompt", "message"),
    ToolKind.POLL: ("chars", "description", "task_id", "bash_id", "session_id", "cell_id"),
}

# The model words these anew for the same call, or the client adds them once it has run.
_INCIDENTAL_FIELDS = frozenset({"description", "instruction", "justification", "answers", "annotations"})

_DEFAULT_TIMEOUTS_MS = {
    "Bash": 120_000,
    "PowerShell": 120_000,
    "TaskOutput": 30_000,
    "exec_command": 10_000,
    "shell": 10_000,
    "shell_command": 10_000,
    "wait": 30_000,
    "wait_agent": 30_000,
    "run_shell_command": 300_000,
}
_LONGEST_TIMEOUT_MS = 86_400_000

_WATCHING = re.compile(
    r"(?:sleep|wait|watch|ps|pgrep|jobs|kill -0|squeue|gh (?:run (?:view|watch|list)|pr checks)"
    r"|kubectl (?:get|wait|logs|rollout status)|docker (?:compose )?(?:ps|logs)|tmux capture-pane"
    r"|tail .{0,120}\.(?:log|out|output))(?![\w.-])"
)

_TODO_STATUSES = {
    "in_progress": "in_progress",
    "completed": "completed",
    "cancelled": "cancelled",
    "deleted": "cancelled",
}

_EXIT_CODE = re.compile(r"(?i)(?:error: )?(?:exit code:?|process exited with code) -?\d+")
_FRAMING = re.compile(
    r"(?:Chunk ID|Wall time|Original token count|Process Group PGID|Signal|Directory|Command):"
    r"|Traceback \(most recent|(?:Error: )?\((?:none|empty)\)$|</?untrusted_context>$|[\W_]*+$"
)
_WRAPPING = re.compile(r"</?tool_use_error>|^Output:")
_STATED_ERROR = re.compile(
    r"(?:[\w.]{0,80}(?:Error|Exception)\b|(?i:error|fatal|panic)(?:\[\w+\])?:|FAIL|--- FAIL|E {3})"
)
_ERROR_WORDS = re.compile(
    r"(?i)\b(?:error|fail(?:ed|ure)?|not found|no such|denied|cannot|can't|unable|invalid|refused"
    r"|timed out)\b"
)


def tool_kind(name: str) -> ToolKind:
    return _KINDS.get(name, ToolKind.OTHER) if isinstance(name, str) else ToolKind.OTHER


def command(name: str, input: Input) -> str:
    """The command line of a shell call; empty for any other."""
    if tool_kind(name) is not ToolKind.SHELL:
        return ""
    fields = _fields(input)
    value = fields.get("command") or fields.get("cmd")
    if isinstance(value, list) and all(isinstance(word, str) for word in value):
        if len(value) == 3 and value[1] in ("-c", "-lc", "-Command"):
            return str(value[2]).strip()
        return shlex.join(value)
    return value.strip() if isinstance(value, str) else ""


def argument(name: str, input: Input, cwd: str = "") -> str:
    """The one short line that tells this call from others of its tool."""
    return one_line(_telling(name, _fields(input), cwd), _LONGEST_ARGUMENT)


def relative(path: str, cwd: str) -> str:
    if not isinstance(cwd, str) or not (folder := cwd.rstrip("/")):
        return path
    return "." if path.rstrip("/") == folder else path.removeprefix(folder + "/")


def signature(name: str, input: Input) -> int:
    """A signed 64-bit number that is equal for the same call, whichever channel reported it."""
    fields = _fields(input)
    essence: object
    if line := command(name, fields):
        essence = [ToolKind.SHELL, line, fields.get("dir_path") or fields.get("directory")]
    elif name == "apply_patch" and (patch := edits.patch_text(fields)):
        essence = [name, patch.strip()]
    else:
        # One channel spells out a default such as `replace_all: false` where another leaves it out.
        given = {key: value for key, value in fields.items() if value is not None and value is not False}
        essence = [name, {key: given[key] for key in given.keys() - _INCIDENTAL_FIELDS} or given]
    try:
        encoded = orjson.dumps(essence, option=orjson.OPT_SORT_KEYS)
    except orjson.JSONEncodeError:
        encoded = _loosely_encoded(essence, 32).encode()
    return int.from_bytes(hashlib.blake2b(encoded, digest_size=8).digest(), signed=True)


def timeout_ms(name: str, input: Input) -> int | None:
    """How long the client lets the call run in silence: the call's own limit, or else the client's."""
    if tool_kind(name) not in (ToolKind.SHELL, ToolKind.POLL):
        return None
    fields = _fields(input)
    for key in ("timeout", "timeout_ms", "yield_time_ms", "duration_ms"):
        value = fields.get(key)
        if isinstance(value, str) and value.isdecimal() and len(value) < 16:
            value = int(value)
        if isinstance(value, int | float) and not isinstance(value, bool) and value >= 1:
            return int(min(value, _LONGEST_TIMEOUT_MS))
    return _DEFAULT_TIMEOUTS_MS.get(name)


def is_polling(name: str, input: Input) -> bool:
    """Whether the call waits for something else to happen, so that repeating it is no loop."""
    if tool_kind(name) is ToolKind.POLL:
        return not _fields(input).get("chars")
    line = command(name, input)
    if not _WATCHING.search(line):
        return False
    return any(_WATCHING.match(" ".join(step.words)) for step in shell.steps(line))


def error_line(output: str | None) -> str:
    """The line of a failed call's output that best says what went wrong."""
    if not isinstance(output, str):
        return ""
    stripped = (_WRAPPING.sub("", line[:1000]).strip() for line in output.splitlines())
    lines = [line for line in stripped if not _FRAMING.match(line) and lines_cut(line) is None]
    said = [line for line in lines if not _EXIT_CODE.fullmatch(line)]
    stated = [line for line in said if _STATED_ERROR.match(line)]
    if stated:
        # Python names the error last; compilers name the cause first and its effects after.
        best = stated[-1 if "Traceback (most recent" in output else 0]
    elif worded := next(filter(_ERROR_WORDS.search, said), None):
        best = worded
    elif len(said) < len(lines):
        best = (said or lines)[-1]  # a command's last words
    else:
        best = said[0] if said else ""
    if best.endswith(":"):
        place = said.index(best)
        best = " ".join(said[place : place + 2])
    return one_line(best, _LONGEST_ARGUMENT)


def todos(name: str, input: Input) -> list[Todo]:
    if tool_kind(name) is not ToolKind.TODO:
        return []
    fields = _fields(input)
    entries = fields.get("todos", fields.get("plan", [fields]))
    found = []
    for entry in map(_fields, entries if isinstance(entries, list) else ()):
        text = _first_text(entry, ("content", "step", "subject", "description"))
        if not text and (task := _first_text(entry, ("taskId",))):
            text = f"Task {task}"
        if text:
            found.append(Todo(text, _TODO_STATUSES.get(_first_text(entry, ("status",)), "pending")))
    return found


def _fields(input: object) -> Mapping[str, Any]:
    return input if isinstance(input, Mapping) else {}


def _text(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(item for item in value[:20] if isinstance(item, str))
    if isinstance(value, str):
        return value
    return (
        str(value)
        if isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e30
        else ""
    )


def _first_text(fields: Mapping[str, Any], keys: tuple[str, ...]) -> str:
    for key in keys:
        if key in fields and (text := _text(fields[key])):
            return text
    return ""


def _telling(name: str, fields: Mapping[str, Any], cwd: str) -> str:
    kind = tool_kind(name)
    if kind is ToolKind.SHELL:
        text = command(name, fields)
    elif name == "apply_patch":
        text = ", ".join(relative(edit.path, cwd) for edit in edits.file_edits(name, fields))
    elif kind is ToolKind.SEARCH:
        text = _search(fields, cwd)
    elif kind is ToolKind.TODO:
        text = _progress(todos(name, fields))
    elif kind is ToolKind.QUESTION:
        questions = fields.get("questions")
        first = questions[0] if isinstance(questions, list) and questions else fields
        text = _first_text(_fields(first), ("question", "prompt"))
    elif kind is ToolKind.PLAN:
        text = _text(fields.get("plan")).lstrip("# \r\n").partition("\n")[0]
    else:
        text = ""
    if text:
        return text
    text = _first_text(fields, _TELLING_FIELDS_BY_KIND.get(kind, _TELLING_FIELDS))
    words_first = sorted(fields.values(), key=lambda value: not isinstance(value, str))
    return relative(text or next(filter(None, map(_text, words_first)), ""), cwd)


def _search(fields: Mapping[str, Any], cwd: str) -> str:
    pattern = _first_text(fields, ("pattern", "query"))
    place = relative(_first_text(fields, _PATH_FIELDS), cwd)
    return f"{pattern} in {place}" if pattern and place not in ("", ".") else pattern or place


def _progress(entries: list[Todo]) -> str:
    if len(entries) <= 1:
        return entries[0].text if entries else ""
    done = f"{sum(entry.status == 'completed' for entry in entries)} of {len(entries)} done"
    current = next((entry.text for entry in entries if entry.status == "in_progress"), "")
    return f"{done}: {current}" if current else done


def _loosely_encoded(value: object, depth: int) -> str:
    """For the values that JSON cannot hold."""
    if isinstance(value, Mapping | list | tuple):
        if not depth:
            return ""
        if isinstance(value, Mapping):
            return ",".join(sorted(_loosely_encoded(pair, depth - 1) for pair in value.items()))
        return "[" + ",".join(_loosely_encoded(item, depth - 1) for item in value) + "]"
    return hex(value) if isinstance(value, int) else ascii(value)
