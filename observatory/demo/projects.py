"""The invented projects and tasks in projects.toml."""

import tomllib
from dataclasses import dataclass
from importlib.resources import files


@dataclass(frozen=True)
class Project:
    name: str
    test: str
    passed: str
    failed: str
    lint: str
    files: list[str]


@dataclass(frozen=True)
class Task:
    project: Project
    prompt: str
    branch: str
    symbol: str
    path: str
    old: str
    new: str
    cause: str


def _load() -> dict[str, Task]:
    tasks: dict[str, Task] = {}
    for name, table in tomllib.loads((files(__package__) / "projects.toml").read_text("utf-8")).items():
        listed = table.pop("tasks")
        project = Project(name, **table)
        tasks |= {task["branch"]: Task(project, **task) for task in listed}
    return tasks


TASKS = _load()  # by branch
