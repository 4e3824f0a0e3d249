"""What Copilot CLI's hooks and its log say alike about a call."""

import json
import re
from zlib import crc32

from feed.clients.base import Record
from feed.clients.call_results import CallResult, exited
from feed.clients.copilot_cli.tools import SHELLS
from feed.domain.events import Status

_EXIT_LINE = re.compile(r"<[^<>]*(?:completed|exited) with exit code (-?\d+)>")


def match_key(agent_id: str, arguments: Record | None) -> str:
    """Identifies a call across the channels. It leaves out the tool's name, on which they differ."""
    return f"{crc32(json.dumps([agent_id, arguments or {}], sort_keys=True).encode()):08x}"


def completion(tool_name: str, text: str, exit_code: object = None) -> CallResult:
    """Reads the result of a call that the client calls a success, as it does a command that failed."""
    if tool_name not in SHELLS:
        return CallResult(Status.SUCCESS, text)
    before, _, last_line = text.rstrip().rpartition("\n")
    if stated := _EXIT_LINE.fullmatch(last_line):
        return exited(int(stated[1][:12]), before)
    return exited(exit_code, text)
