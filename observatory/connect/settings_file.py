"""A client's settings file, and Observatory's entries in it."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

from feed.domain import decoding
from observatory.connect import hook, json_text

EMPTY = "{}\n"


class Unusable(Exception):
    """The message names the file and the cause."""


class HookEntry(NamedTuple):
    event: str
    group: int
    place: int
    command: str

    @property
    def address(self) -> tuple[str | int, ...]:
        return "hooks", self.event, self.group, "hooks", self.place


@dataclass(frozen=True)
class SettingsFile:
    path: Path
    content: bytes | None  # None where there is no file
    encoding: str
    text: str

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            content = path.read_bytes()
        except FileNotFoundError:
            return cls(path, None, "utf-8", EMPTY)
        except OSError as error:
            raise Unusable(f"{path} cannot be read: {error.strerror}") from None
        encoding = decoding.encoding_of(content)
        try:
            text = content.decode(encoding)
            text = text if text.strip() else EMPTY
            _check_shape(json_text.parse(text))
        except UnicodeDecodeError as error:
            line = content.count(b"\n", 0, error.start) + 1
            raise Unusable(f"{path} is not valid UTF-8 at line {line}") from None
        except json.JSONDecodeError as error:
            where = f"line {error.lineno}, column {error.colno}"
            raise Unusable(f"{path} is not valid JSON at {where}: {error.msg}") from None
        except (ValueError, RecursionError) as error:
            raise Unusable(f"{path} is not a settings file: {error}") from None
        return cls(path, content, encoding, text)

    @property
    def has_comments(self) -> bool:
        return json_text.without_comments(self.text) != self.text


def entries(text: str, scripts: Sequence[hook.Script] = (hook.RECORDING, hook.WAITING)) -> list[HookEntry]:
    """Finds the entries that run these scripts of ours."""
    return [
        HookEntry(event, group_place, place, handler["command"])
        for event, groups in json_text.parse(text).get("hooks", {}).items()
        for group_place, group in enumerate(groups if isinstance(groups, list) else ())
        if isinstance(group, dict) and isinstance(group.get("hooks"), list)
        for place, handler in enumerate(group["hooks"])
        if any(script.is_run_by(handler) for script in scripts)
    ]


def with_hook(
    text: str, events: Sequence[str], handler: Mapping[str, Any], script: hook.Script = hook.RECORDING
) -> str:
    """Leaves one entry for each of these events and no other. None moves: a client may trust by position."""
    present = entries(text, [script])
    first = {entry.event: entry for entry in reversed(present)}
    for entry in reversed(present):
        if entry.event not in events or entry is not first[entry.event]:
            text = _without(text, entry)
        elif entry.command != handler["command"]:
            text = json_text.replace(text, (*entry.address, "command"), handler["command"])

    if "hooks" not in json_text.parse(text):
        text = json_text.append(text, (), {}, key="hooks")
    listed = json_text.parse(text)["hooks"]
    group = {"hooks": [handler]}
    for event in events:
        if event not in listed:
            text = json_text.append(text, ("hooks",), [group], key=event)
        elif not isinstance(listed[event], list):
            raise ValueError(f"hooks.{event} must be a list")
        elif event not in first:
            text = json_text.append(text, ("hooks", event), group)
    return text


def without_hook(text: str) -> str:
    while present := entries(text):
        text = _without(text, present[-1])
    return text


def _without(text: str, entry: HookEntry) -> str:
    """Removes an entry, and whatever held nothing else."""
    listed = json_text.parse(text)["hooks"]
    groups = listed[entry.event]
    if len(groups[entry.group]["hooks"]) > 1:
        return json_text.remove(text, entry.address)
    if len(groups) > 1:
        return json_text.remove(text, ("hooks", entry.event, entry.group))
    return json_text.remove(text, ("hooks", entry.event) if len(listed) > 1 else ("hooks",))


def _check_shape(settings: object) -> None:
    if not isinstance(settings, dict):
        raise ValueError("it must hold a JSON object")
    if not isinstance(settings.get("hooks", {}), dict):
        raise ValueError("hooks must be an object")
