"""Claude Code's transcripts, of a session or of one subagent.

The state holds `at` (the next free time), `last` (the kind of the last event), `turn`, `usage` (the last
response counted), `compacted` (the last turn that was), `named` (a person chose the title), and `helper` and
`model` in a helper's file. `copying` is whether a fork's copy of its parent is being read.
"""

from collections.abc import Callable
from pathlib import Path

from feed.domain.clock import MILLISECOND
from feed.domain.events import Channel, Event, Kind, Tokens
from feed.sources.base import (
    LogFile,
    LogFormat,
    Record,
    State,
    as_record,
    content_text,
    count,
    mapping,
    records,
    required,
    required_time,
    string,
    tool_input,
)
from feed.sources.claude_code import prompts, user_lines
from feed.sources.report import Report

_BOOKKEEPING = ("queue-operation", "permission-mode", "mode", "last-prompt", "ai-title", "custom-title")
_TITLES = {"ai-title": "aiTitle", "custom-title": "customTitle"}
_FINAL_STOPS = ("end_turn", "stop_sequence", "refusal")
_AFTER_A_TURN = ("turn_duration", "stop_hook_summary")
_CLIENT_MADE = "<synthetic>"  # the model of a line that no model wrote
_PLACEHOLDERS = ("No response requested.", "(no content)")
# The client's own helpers are logged like subagents, but only their tokens matter.
_HELPER_IDS = ("model-calls", "acompact-", "aprompt_suggestion-")


def _recognises(record: Record, path: Path) -> bool:
    kind = string(record, "type")
    if "sessionId" in record:
        return kind in _BOOKKEEPING or (kind in _READERS and "uuid" in record)
    return kind == "file-history-snapshot" or (kind == "summary" and "leafUuid" in record)


def _read(state: State, line: Record, file: LogFile) -> tuple[State, list[Event]]:
    kind = string(as_record(line), "type")
    if kind in _TITLES:
        return _title(state, line, kind)
    if kind == "last-prompt":
        return _exit(state, line)
    reader = _READERS.get(kind)
    if reader is None or line.get("forkedFrom") or not _is_telling(kind, line):
        return state, []

    state = dict(state)
    if _is_copy(state, kind, line):
        return state, []
    # Where a queued prompt takes over, the lines that stop a turn already name the next one.
    if (turn_id := string(line, "promptId")) and not (state.get("turn") and user_lines.stops_turn(line)):
        state["turn"] = turn_id
    agent_id = string(line, "agentId")
    if agent_id and (agent_id.startswith(_HELPER_IDS) or mapping(line, "message").get("content") == "Warmup"):
        state["helper"] = agent_id
    if agent_id and agent_id == state.get("helper"):
        reader, agent_id = _helper, ""

    branch = string(line, "gitBranch")
    report = Report(
        prompts.SOURCE,
        Channel.LOG,
        required(line, "sessionId"),
        _time(state, line),
        agent_id=agent_id,
        turn_id=state.get("turn", ""),
        cwd=string(line, "cwd"),
        branch="" if branch == "HEAD" else branch,
    )
    reader(report, line, state)
    if report.events:
        state["at"] = report.at
        if (last := report.events[-1]).agent_id == agent_id:
            state["last"] = last.kind.value
    return state, report.events


def _is_telling(kind: str, line: Record) -> bool:
    return kind != "attachment" or mapping(line, "attachment").get("type") in ("queued_command", "model_call")


def _is_copy(state: State, kind: str, line: Record) -> bool:
    """A fork begins with a copy of its parent's lines, and that work is the parent's.

    Without `forkedFrom`, only prompts and answers show where they were made. Other lines go with them.
    """
    if kind == "assistant":
        state["copying"] = string(line, "requestSessionId") not in ("", string(line, "sessionId"))
    elif typed_in := string(line, "turnPromptId"):
        state["copying"] = state.get("copying", True) and string(line, "promptId") not in ("", typed_in)
    return bool(state.get("copying"))


def _time(state: State, line: Record) -> int:
    """Lines are stamped to the millisecond. Within one, they keep the file's order."""
    at = required_time(line, "timestamp")
    following: int = state.get("at", 0)
    return following if at < following < at + MILLISECOND else at


def _title(state: State, line: Record, kind: str) -> tuple[State, list[Event]]:
    """Titles have no time. The client writes them again and again, so one before any work can wait."""
    title, chosen = string(line, _TITLES[kind]), kind == "custom-title"
    if not title or "at" not in state or (state.get("named") and not chosen):
        return state, []
    event = Event(
        Kind.SESSION, prompts.SOURCE, Channel.LOG, required(line, "sessionId"), state["at"], title=title
    )
    return {**state, "at": state["at"] + 1, "named": chosen}, [event]


def _exit(state: State, line: Record) -> tuple[State, list[Event]]:
    """Older versions may give an answer no stop reason. They write this line, with no leaf, as they exit."""
    if "leafUuid" in line or state.get("last") != Kind.MESSAGE:
        return state, []
    event = Event(Kind.TURN_END, prompts.SOURCE, Channel.LOG, required(line, "sessionId"), state["at"])
    return {**state, "last": Kind.TURN_END.value}, [event]


def _assistant(report: Report, line: Record, state: State) -> None:
    message = mapping(line, "message")
    content = message.get("content")
    if line.get("isApiErrorMessage") is True:
        report.add(Kind.TURN_ERROR, id=report.turn_id or string(line, "uuid"), text=content_text(content))
        return
    _add_usage(report, line, state)

    spoke = False
    for block in (
        [{"type": "text", "text": content}] if isinstance(content, str) else records(message, "content")
    ):
        if block.get("type") == "text":
            spoke = True
            _add_message(report, string(line, "uuid"), string(block, "text"))
        elif block.get("type") == "tool_use":
            report.add(
                Kind.CALL_START,
                id=required(block, "id"),
                tool_name=string(block, "name"),
                input=tool_input(block.get("input")),
            )
    # Each block of a response is a line with the same stop reason, and its thinking comes first.
    if spoke and message.get("stop_reason") in _FINAL_STOPS and not user_lines.is_stray(report, line):
        report.add(Kind.TURN_END)


def _add_message(report: Report, uuid: str, text: str) -> None:
    if text.strip() and text not in _PLACEHOLDERS:
        # A background subagent outlives its turn, and its hooks then name a later one.
        report.add(Kind.MESSAGE, id=uuid, text=text, turn_id="" if report.agent_id else report.turn_id)


def _add_usage(report: Report, line: Record, state: State) -> None:
    message = mapping(line, "message")
    model, usage = string(message, "model"), mapping(message, "usage")
    if not usage or model == _CLIENT_MADE:
        return
    # Telemetry knows a response by its request's id.
    response_id = string(line, "requestId") or string(message, "id") or string(line, "uuid")
    tokens = _tokens(usage)
    if state.get("usage") != (counted := [response_id, sum(tokens)]):
        state["usage"] = counted
        report.add(Kind.USAGE, id=response_id, model=model, tokens=tokens)


def _tokens(usage: Record) -> Tokens:
    return Tokens(
        input=count(usage, "input_tokens"),
        cache_read=count(usage, "cache_read_input_tokens"),
        cache_write=count(usage, "cache_creation_input_tokens"),
        output=count(usage, "output_tokens"),
        cache_write_1h=count(mapping(usage, "cache_creation"), "ephemeral_1h_input_tokens"),
    )


def _helper(report: Report, line: Record, state: State) -> None:
    _add_usage(report, line, state)
    attachment = mapping(line, "attachment")
    if sent := mapping(attachment, "sent"):
        state["model"] = string(sent, "model")
    came = mapping(attachment, "came")
    if usage := mapping(came, "usage"):
        response_id = string(came, "requestId") or string(line, "uuid")
        report.add(Kind.USAGE, id=response_id, model=state.get("model", ""), tokens=_tokens(usage))


def _system(report: Report, line: Record, state: State) -> None:
    subtype, content, uuid = line.get("subtype"), string(line, "content"), string(line, "uuid")
    if subtype in _AFTER_A_TURN and state.get("last") != Kind.TURN_END:
        report.add(Kind.TURN_END)
    elif subtype == "model_fallback":
        report.add(Kind.NOTICE, id=uuid, text=content)
    elif subtype == "local_command" and content.startswith("<command-name>"):
        report.add(Kind.NOTICE, id=uuid, text=prompts.typed_command(content))


def _call_started(report: Report, line: Record, state: State) -> None:
    report.add(Kind.CALL_RUN, id=required(line, "toolUseId"), tool_name=string(line, "name"))


_READERS: dict[str, Callable[[Report, Record, State], None]] = {
    "user": user_lines.read,
    "attachment": user_lines.read_queued,
    "assistant": _assistant,
    "system": _system,
    "call-started": _call_started,
}

TRANSCRIPT = LogFormat("claude-code", prompts.SOURCE, _recognises, _read)
