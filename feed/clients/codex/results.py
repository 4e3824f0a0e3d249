"""What Codex's tool outputs and token counts mean. An output has no error flag, so its wording must tell."""

import re
from typing import Any, NamedTuple

from feed.clients import call_results
from feed.clients.base import Record, content_text, count, mapping, parse_json, parse_object, records, string
from feed.clients.report import tokens_with_cached
from feed.domain.events import Status, Tokens


class CodexResult(NamedTuple):
    status: Status
    output: str
    duration_ms: int | None = None
    process: str = ""  # set where the command is still running
    note: str = ""


_HEADER = re.compile(
    r"(?:(?:Chunk ID: |Wall time:? |Exit code: |Process (?:exited|running) with |Original token count: "
    r"|Total output lines: |Script (?:completed|failed|terminated|running))[^\n]{0,80}\n){1,8}Output:\n?"
)
_EXIT_CODE = re.compile(r"(?:Exit code:|exited with code) (-?\d{1,12})")
_WALL_TIME = re.compile(r"Wall time:? (\d{1,9}(?:\.\d+)?) seconds")
_PROCESS = re.compile(r"Process running with session ID (\w+)")
_SCRIPT_ENDINGS = {
    "Script completed": Status.SUCCESS,
    "Script failed": Status.FAILURE,
    "Script terminated": Status.INTERRUPTED,
}
# What Codex writes in place of a result. Only an output that starts this way counts.
_WORDINGS = {
    Status.DENIED: re.compile(
        r"(?:exec command |patch )?rejected by user|patch rejected: |user rejected MCP tool call"
        r"|(?:Command|Tool call) blocked by PreToolUse hook|\w+ failed\b[^\n]*rejected by user"
        r"|This action was rejected due to |approval policy is \w+; reject command"
        # By a rule, a hook or the reviewer, in its own words. A process that cannot start is "rejected" too.
        r'|\w+ failed\b[^\n]*CreateProcess \{ message: "Rejected\((?!\\"Failed to create )'
    ),
    Status.INTERRUPTED: re.compile(r"(?:Wall time: [^\n]*\n)?(?:command )?aborted(?: by user|$)"),
    Status.FAILURE: re.compile(
        r"unsupported (?:custom tool )?call: |failed to parse function arguments|failed in sandbox"
        r"|(?:apply_patch verification|exec_command|write_stdin) failed|execution error: |tool call error"
    ),
    Status.SUCCESS: re.compile(r"Plan updated$"),
}
# These answer in JSON when they work and in plain words when they do not.
_JSON_TOOLS = frozenset(
    {
        "spawn_agent",
        "send_input",
        "resume_agent",
        "close_agent",
        "list_agents",
        "wait",
        "wait_agent",
        "request_user_input",
        "request_user_input_async",
    }
)


def read(tool_name: str, output: Any) -> CodexResult:
    text = _text(output)
    if header := _HEADER.match(text):
        return _framed(header[0], text[header.end() :])
    if text.startswith("{") and isinstance(parsed := parse_json(text), dict):
        if "exit_code" in (metadata := mapping(parsed, "metadata")):
            duration_ms = _milliseconds(metadata.get("duration_seconds"))
            return exited(metadata["exit_code"], string(parsed, "output"), duration_ms)
        if tool_name in _JSON_TOOLS:
            return CodexResult(Status.SUCCESS, text)
    if tool_name == "view_image" and text.startswith("[image]"):
        return CodexResult(Status.SUCCESS, text)
    status = next((status for status, wording in _WORDINGS.items() if wording.match(text)), Status.UNKNOWN)
    return CodexResult(status, text)


def exited(code: Any, output: str, duration_ms: int | None) -> CodexResult:
    return CodexResult(**call_results.exited(code, output)._asdict(), duration_ms=duration_ms)


def mcp_result(result: Record) -> CodexResult:
    failed = result.get("isError") is True or result.get("is_error") is True
    text = content_text(records(result, "content") or result.get("structuredContent"))
    return CodexResult(Status.FAILURE if failed else Status.SUCCESS, text)


def spawned_agent(tool_name: str, result: CodexResult) -> str:
    """Finds the thread that a call started, where its output names one."""
    return string(parse_object(result.output), "agent_id") if tool_name == "spawn_agent" else ""


def tokens(usage: Record) -> Tokens:
    names = ("input_tokens", "cached_input_tokens", "cache_write_input_tokens", "output_tokens")
    return tokens_with_cached(*(count(usage, name) for name in names))


def _text(output: Any) -> str:
    if isinstance(output, dict) and "content" in output:
        output = output["content"]
    if not isinstance(output, list):
        return content_text(output)
    blocks = [text for block in output if (text := content_text(block))]
    whole_lines = [text.removesuffix("\n") for text in blocks[:-1]]
    return "\n".join(whole_lines + blocks[-1:])


def _framed(header: str, output: str) -> CodexResult:
    if running := _PROCESS.search(header):
        return CodexResult(Status.UNKNOWN, output, process=running[1])
    seconds = _WALL_TIME.search(header)
    duration_ms = _milliseconds(float(seconds[1])) if seconds else None
    if code := _EXIT_CODE.search(header):
        return exited(int(code[1]), output, duration_ms)
    return CodexResult(_SCRIPT_ENDINGS.get(header.partition("\n")[0], Status.UNKNOWN), output, duration_ms)


def _milliseconds(seconds: Any) -> int | None:
    return round(seconds * 1000) if isinstance(seconds, int | float) and 0 <= seconds < 1e9 else None
