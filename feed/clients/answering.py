"""What a client must say about its prompts for them to be answered from the page."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from feed.clients.base import Record

EVENT = "PermissionRequest"

_NO_REASON = "The user denied this."


class HookCall(NamedTuple):
    """One run of the waiting hook."""

    payload: Record
    environ: Record  # only the client's `Answering.variables`
    parent_command: Sequence[str]


@dataclass(frozen=True)
class PromptAnswer:
    allows: bool
    message: str = ""  # for the model, with a denial
    choices: Mapping[str, str] = field(default_factory=dict)  # by question


class PromptQuestion(NamedTuple):
    text: str
    options: list[tuple[str, str]]  # each a label and its description
    takes_several: bool


@dataclass(frozen=True)
class Answering:
    # Whether the terminal shows no dialog for as long as the hook waits.
    hides_dialog: Callable[[HookCall], bool]
    # Whether a person would be asked at all, given the lines of the session's log. False if in doubt.
    asks_person: Callable[[HookCall, Iterable[bytes]], bool]
    # What the hook prints, given its payload. Raises `BadRecord` if the answer does not fit.
    decision: Callable[[Record, PromptAnswer], Record]
    questions: Callable[[str, Record], list[PromptQuestion]] = lambda tool_name, tool_input: []
    variables: tuple[str, ...] = ()  # the hook passes on no others: its environment holds keys


def decision(answer: PromptAnswer, **with_allow: Any) -> Record:
    """Puts an answer in the JSON that Claude Code defined and Codex reads too."""
    if answer.allows:
        verdict = {"behavior": "allow", **with_allow}
    else:
        verdict = {"behavior": "deny", "message": answer.message or _NO_REASON}
    return {"hookSpecificOutput": {"hookEventName": EVENT, "decision": verdict}}
