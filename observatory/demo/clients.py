"""How each simulated client names its tools and shapes their input."""

from collections.abc import Mapping, Sequence
from difflib import ndiff
from typing import Any

Request = tuple[str, Mapping[str, Any]]  # a tool's name and its input
Steps = Sequence[tuple[str, str]]  # each step's text and status


class SimulatedClient:
    """Claude Code, from which the others differ."""

    source = "claude-code"
    models: Sequence[str] = ("claude-sonnet-4-6", "claude-opus-4-6")
    context_window: int | None = 200_000

    def shell(self, command: str) -> Request:
        return "Bash", {"command": command}

    def read(self, path: str) -> Request:
        return "Read", {"file_path": path}

    def search(self, pattern: str) -> Request:
        return "Grep", {"pattern": pattern, "output_mode": "content"}

    def edit(self, path: str, old: str, new: str) -> Request:
        return "Edit", {"file_path": path, "old_string": old, "new_string": new}

    def todos(self, steps: Steps) -> Request:
        return "TodoWrite", {"todos": [{"content": text, "status": status} for text, status in steps]}


class Codex(SimulatedClient):
    source = "codex"
    models = ("gpt-5.3-codex",)
    context_window = 272_000

    def shell(self, command: str) -> Request:
        return "exec_command", {"cmd": command}

    def read(self, path: str) -> Request:
        return self.shell(f"sed -n 1,120p {path}")

    def search(self, pattern: str) -> Request:
        return self.shell(f"rg -n {pattern}")

    def edit(self, path: str, old: str, new: str) -> Request:
        compared = ndiff(old.splitlines(), new.splitlines())
        lines = [line[0] + line[2:] for line in compared if not line.startswith("?")]
        patch = ["*** Begin Patch", f"*** Update File: {path}", "@@", *lines, "*** End Patch"]
        return "apply_patch", {"command": "\n".join(patch)}

    def todos(self, steps: Steps) -> Request:
        return "update_plan", {"plan": [{"step": text, "status": status} for text, status in steps]}


class GeminiCli(SimulatedClient):
    source = "gemini-cli"
    models = ("gemini-2.5-pro",)
    context_window = None

    def shell(self, command: str) -> Request:
        return "run_shell_command", {"command": command}

    def read(self, path: str) -> Request:
        return "read_file", {"file_path": path}

    def search(self, pattern: str) -> Request:
        return "grep_search", {"pattern": pattern}

    def edit(self, path: str, old: str, new: str) -> Request:
        return "replace", {"file_path": path, "old_string": old, "new_string": new}

    def todos(self, steps: Steps) -> Request:
        return "write_todos", {"todos": [{"description": text, "status": status} for text, status in steps]}


class HomeMade(SimulatedClient):
    """Posts Observatory's own events, and runs a model that has no price."""

    source = "greenhouse-agent"
    models = ("greenhouse-local-8b",)
    context_window = None
