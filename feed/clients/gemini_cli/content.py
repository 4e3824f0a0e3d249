"""What Gemini CLI's prompts and tool results mean. Its hooks and its chat files spell them alike."""

import re
from typing import Any

from feed.clients.base import Record, string
from feed.clients.call_results import CallResult
from feed.domain.edits import patch_fields
from feed.domain.events import Status

SHELL = "run_shell_command"

_ADDITIONS = ("--- Content from referenced files ---", "<hook_context>")
_NOT_TYPED = re.compile(
    r"<session_context>|<state_snapshot>|This is the Gemini CLI\. We are setting up"
    r"|(?:System: )?Please continue\.$|/[\w:-]+(?:\s|$)"
)
_DENIED = re.compile(
    r"Tool execution (?:blocked: |(?:for \S.{0,200} )?denied by policy)"
    r"|\[Operation Cancelled\] (?:Reason: )?User (?:denied|did not allow)"
)
_OLD_SHELL_HEADER = re.compile(r"Command: .*?\nDirectory: [^\n]*\n(?=Output: |Stdout: )", re.DOTALL)
_SHELL_FOOTERS = ("Process Group PGID", "Background PIDs", "Signal", "Exit Code")  # last one first
_SHELL_WORDINGS = {
    "Command was cancelled by user": Status.INTERRUPTED,
    "Command was automatically cancelled": Status.FAILURE,
    "Command moved to background": Status.UNKNOWN,
}
_SUBAGENT_GAVE_UP = re.compile(r"Subagent '[^\n]*' finished\.\nTermination Reason: (?!GOAL)")


def typed(prompt: str) -> str:
    """Returns what a person sent to the model: nothing for a slash command or the client's own words."""
    for addition in _ADDITIONS:
        prompt = prompt.partition(addition)[0]
    prompt = prompt.strip()
    return "" if _NOT_TYPED.match(prompt) else prompt


def refusal(text: str, otherwise: Status) -> CallResult:
    """Reads the result of a call that ended in an error or was cancelled."""
    text = _unwrapped(text)
    return CallResult(Status.DENIED if _DENIED.match(text) else otherwise, text)


def completion(tool_name: str, text: str) -> CallResult:
    """Reads the result of a call that the client calls a success, as it does a command that failed."""
    text = _unwrapped(text)
    if tool_name == SHELL:
        return _command(text)
    return CallResult(Status.FAILURE if _SUBAGENT_GAVE_UP.match(text) else Status.SUCCESS, text)


def applied_patch(display: Record) -> dict[str, Any]:
    """Gives the event's fields for the diff that Gemini CLI shows. A new file's input is all of it."""
    return {} if display.get("isNewFile") else patch_fields(string(display, "fileDiff"))


def _unwrapped(text: str) -> str:
    if text.endswith("</hook_context>"):
        text = text.rpartition("\n\n<hook_context>")[0] or text
    if text.startswith("<untrusted_context>\n"):
        return text.removeprefix("<untrusted_context>\n").removesuffix("\n</untrusted_context>")
    return text


def _command(text: str) -> CallResult:
    for wording, status in _SHELL_WORDINGS.items():
        if text.startswith(wording):
            return CallResult(status, text)
    footers = {}
    for name in _SHELL_FOOTERS:
        rest, _, line = text.rpartition("\n")
        if line.startswith(f"{name}: "):
            text, footers[name] = rest, line.removeprefix(f"{name}: ")
    if header := _OLD_SHELL_HEADER.match(text):
        text = text[header.end() :].removesuffix("\nError: (none)")
    # Without its framing, the output has been summarised or cut and no longer tells how the command ended.
    if not footers and not text.startswith("Output: "):
        return CallResult(Status.UNKNOWN, text)
    output = "" if text == "Output: (empty)" else text.removeprefix("Output: ")
    for name in ("Exit Code", "Signal"):
        if footers.get(name, "0") not in ("0", "(none)"):
            return CallResult(Status.FAILURE, output, f"{name.lower()} {footers[name]}")
    return CallResult(Status.SUCCESS, output)
