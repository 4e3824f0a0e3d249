"""Reads what a tool call does, given its client's description of the tool."""

import hashlib
import posixpath
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

import orjson

from feed.domain.edits import PATCH, EditFormat, FileEdit, Input, patch_text
from feed.domain.text import one_line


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


# The search index depends on these and their order, for tools that no table describes too.
_PATH_FIELDS = ("file_path", "path", "absolute_path", "notebook_path")


@dataclass(frozen=True)
class Tool:
    """What one of a client's tools is, and which fields of its input hold what."""

    kind: ToolKind = ToolKind.OTHER
    paths: tuple[str, ...] = _PATH_FIELDS
    argument: tuple[str, ...] = ()  # what tells one call from another, where the kind and paths do not
    command: tuple[str, ...] = ("command", "cmd")  # a shell's line, or its words
    folder: str = ""  # where the call runs, if not in the agent's folder
    background: str = ""  # true if the call returns while its command runs on
    still_running: tuple[str, ...] = ()  # what the client then writes before or after the output
    keys: str = ""  # what a poll types into its job
    timeout: tuple[str, ...] = ("timeout", "timeout_ms")
    timeout_unit_ms: int = 1
    default_timeout_ms: int | None = None
    edits: EditFormat | None = None
    todos: str = ""  # the list; without one, the input is a single to-do
    todo_text: tuple[str, ...] = ()

    def fit(self, input: Input) -> int:
        """Counts the input's fields that show it to be a call of this tool, and not of a namesake."""
        if self.kind is ToolKind.SHELL:
            telling = self.command
        elif self.edits:
            telling = self.edits.fields
        elif self.kind is ToolKind.SEARCH:
            telling = ("pattern", *self.paths)
        else:
            telling = self.paths if self.kind is ToolKind.READ else (*self.argument, self.todos)
        found = len(input.keys() & telling)
        return found and found + len(input.keys() & {*self.paths, *self.timeout, self.folder})


_LONGEST_ARGUMENT = 200
_EDGE = 600  # characters of an output in which a client's own remark may stand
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

# The model words these anew for the same call, or the client adds them once it has run.
_INCIDENTAL_FIELDS = frozenset({"description", "instruction", "justification", "answers", "annotations"})

_LONGEST_TIMEOUT_MS = 86_400_000

_TODO_STATUSES = {
    "in_progress": "in_progress",
    "completed": "completed",
    "cancelled": "cancelled",
    "deleted": "cancelled",
}


@dataclass(frozen=True)
class ToolUse:
    """One call's input, read through its tool. `feed.clients.registry.tool_use` makes it."""

    name: str
    tool: Tool
    input: Input

    @property
    def kind(self) -> ToolKind:
        return self.tool.kind

    @property
    def command(self) -> str:
        """Gives the command line of a shell call; empty for any other."""
        if self.tool.kind is not ToolKind.SHELL:
            return ""
        value = next(filter(None, map(self.input.get, self.tool.command)), None)
        if isinstance(value, list) and all(isinstance(word, str) for word in value):
            if len(value) == 3 and value[1] in ("-c", "-lc", "-Command"):
                return str(value[2]).strip()
            return shlex.join(value)
        return value.strip() if isinstance(value, str) else ""

    @property
    def paths(self) -> list[str]:
        """Lists the files that the input's fields name. Those inside a patch are in `edits`."""
        return [path for field in self.tool.paths if isinstance(path := self.input.get(field), str)]

    @property
    def folder(self) -> str:
        """Gives the folder that the call asks to run in, perhaps relative to the agent's; else empty."""
        return _text(self.input.get(self.tool.folder))

    @cached_property
    def edits(self) -> list[FileEdit]:
        """Lists the changes that the call asks for. A relative path starts from the agent's folder."""
        if self.tool.edits is None:
            return []
        found = self.tool.edits.read(next(filter(None, self.paths), ""), self.input)
        return [edit._replace(path=posixpath.join(self.folder, edit.path)) for edit in found]

    @property
    def todos(self) -> list[Todo]:
        if self.kind is not ToolKind.TODO:
            return []
        entries = self.input.get(self.tool.todos) if self.tool.todos else [self.input]
        found = []
        for entry in map(_fields, entries if isinstance(entries, list) else ()):
            text = _first_text(entry, self.tool.todo_text)
            if not text and (number := _first_text(entry, self.tool.argument)):
                text = f"Task {number}"
            if text:
                found.append(Todo(text, _TODO_STATUSES.get(_text(entry.get("status")), "pending")))
        return found

    @property
    def plan(self) -> str:
        """Gives the plan that the call puts up for approval, as Markdown."""
        plan = self.input.get("plan") if self.kind is ToolKind.PLAN else None
        return plan if isinstance(plan, str) else ""

    @property
    def other_fields(self) -> Input:
        """Gives the input without what `edits`, `command`, `todos` and `plan` already give."""
        given: tuple[str, ...] = ()
        if self.edits and self.tool.edits:
            given = (*self.tool.paths, *self.tool.edits.fields)
        elif self.command:
            given = self.tool.command
        elif self.todos:
            given = (self.tool.todos,)
        elif self.plan:
            given = ("plan",)
        return {name: value for name, value in self.input.items() if name not in given}

    def runs_on(self, output: str) -> bool:
        """Tells whether the call has returned and left its command running."""
        edges = output[:_EDGE] + output[-_EDGE:]
        is_said = any(words in edges for words in self.tool.still_running)
        return is_said or bool(self.input.get(self.tool.background))

    @property
    def is_polling(self) -> bool:
        """Tells whether the tool only waits for a job. For a shell call, its command's effects tell."""
        return self.kind is ToolKind.POLL and not self.input.get(self.tool.keys)

    @property
    def timeout_ms(self) -> int | None:
        """Tells how long the call may run in silence: its own limit, or else its client's."""
        if self.kind not in (ToolKind.SHELL, ToolKind.POLL):
            return None
        for value in map(self.input.get, self.tool.timeout):
            if isinstance(value, str) and value.isdecimal() and len(value) < 16:
                value = int(value)
            if isinstance(value, int | float) and not isinstance(value, bool) and value >= 1:
                return int(min(value * self.tool.timeout_unit_ms, _LONGEST_TIMEOUT_MS))
        return self.tool.default_timeout_ms

    def argument(self, cwd: str = "") -> str:
        """Returns the one short line that tells this call from others of its tool."""
        text = _argument_by_kind(self, cwd) or relative(_telling_field(self), cwd)
        return one_line(text, _LONGEST_ARGUMENT)

    def signature(self) -> int:
        """Hashes the call to 64 signed bits, alike from every channel. Stored subjects depend on it."""
        fields = self.input
        essence: object
        if command := self.command:
            essence = [ToolKind.SHELL, command, fields.get("dir_path") or fields.get("directory")]
        elif self.tool.edits is PATCH and (patch := patch_text(fields)):
            essence = [self.name, patch.strip()]
        else:
            # One channel spells out a default such as `replace_all: false` where another leaves it out.
            given = {key: value for key, value in fields.items() if value is not None and value is not False}
            essence = [self.name, {key: given[key] for key in given.keys() - _INCIDENTAL_FIELDS} or given]
        try:
            encoded = orjson.dumps(essence, option=orjson.OPT_SORT_KEYS)
        except orjson.JSONEncodeError:
            encoded = _loosely_encoded(essence, 32).encode()
        return int.from_bytes(hashlib.blake2b(encoded, digest_size=8).digest(), signed=True)


def relative(path: str, cwd: str) -> str:
    if not isinstance(cwd, str) or not (folder := cwd.rstrip("/")):
        return path
    return "." if path.rstrip("/") == folder else path.removeprefix(folder + "/")


def _fields(value: object) -> Input:
    return value if isinstance(value, Mapping) else {}


def _text(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(item for item in value[:20] if isinstance(item, str))
    if isinstance(value, str):
        return value
    is_number = isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e30
    return str(value) if is_number else ""


def _first_text(fields: Input, keys: tuple[str, ...]) -> str:
    for key in keys:
        if key in fields and (text := _text(fields[key])):
            return text
    return ""


def _argument_by_kind(use: ToolUse, cwd: str) -> str:
    if use.tool.edits is PATCH or (use.kind is ToolKind.EDIT and not use.paths):
        return ", ".join(relative(edit.path, cwd) for edit in use.edits)
    if use.kind is ToolKind.SEARCH:
        pattern = _first_text(use.input, ("pattern", "query"))
        place = relative(_first_text(use.input, (*use.tool.paths, *use.tool.argument)), cwd)
        return f"{pattern} in {place}" if pattern and place not in ("", ".") else pattern or place
    if use.kind is ToolKind.QUESTION:
        questions = use.input.get("questions")
        first = questions[0] if isinstance(questions, list) and questions else use.input
        return _first_text(_fields(first), ("question", "prompt", "message"))
    command = " ↵ ".join(filter(str.strip, use.command.split("\n")))  # a space would change its meaning
    return command or _progress(use.todos) or use.plan.lstrip("# \r\n").partition("\n")[0]


def _telling_field(use: ToolUse) -> str:
    paths = use.tool.paths if use.kind in (ToolKind.READ, ToolKind.EDIT) else ()
    if text := _first_text(use.input, (*paths, *use.tool.argument) or _TELLING_FIELDS):
        return text
    words_first = sorted(use.input.values(), key=lambda value: not isinstance(value, str))
    return next(filter(None, map(_text, words_first)), "")


def _progress(entries: list[Todo]) -> str:
    if len(entries) <= 1:
        return entries[0].text if entries else ""
    done = f"{sum(entry.status == 'completed' for entry in entries)} of {len(entries)} done"
    current = next((entry.text for entry in entries if entry.status == "in_progress"), "")
    return f"{done}: {current}" if current else done


def _loosely_encoded(value: object, depth: int) -> str:
    """Spells out a value that JSON cannot hold."""
    if isinstance(value, Mapping | list | tuple):
        if not depth:
            return ""
        if isinstance(value, Mapping):
            return ",".join(sorted(_loosely_encoded(pair, depth - 1) for pair in value.items()))
        return "[" + ",".join(_loosely_encoded(item, depth - 1) for item in value) + "]"
    return hex(value) if isinstance(value, int) else ascii(value)
