"""Gemini CLI's chat files, under `~/.gemini/tmp/<project>/chats/`.

A new one is JSONL: a header, then each message again whenever it changes. An old one is a single JSON
document: the header with a list of `messages`.
"""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from feed.clients.base import (
    BadRecord,
    Record,
    as_record,
    content_text,
    count,
    mapping,
    records,
    required,
    required_time,
    string,
    timestamp,
    tool_input,
)
from feed.clients.call_results import CallResult
from feed.clients.formats import LogFile, LogFormat, State
from feed.clients.gemini_cli import content
from feed.clients.gemini_cli.source import SOURCE
from feed.domain.events import Channel, Event, Kind, Status, Tokens

_FOLDER = re.compile(r"(?:\*\*Workspace Directories:\*\*\n +- |working in the directory: )([^\n]+)")
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_UNFINISHED = ("validating", "scheduled", "awaiting_approval", "executing")
_SUBAGENT_DONE = "complete_task"


@dataclass
class _Chat:
    session_id: str = ""
    agent_id: str = ""
    cwd: str = ""
    cwd_sha256: str = ""
    model: str = ""
    message_id: str = ""  # of the last message, which may be written again
    counted: bool = False  # its tokens have been read
    stamp: int = 0  # its timestamp
    at: int = 0  # the same, moved on where several messages share it
    latest: int = 0  # of any event so far

    def event(self, kind: Kind, later: int = 0, **fields: Any) -> Event:
        """Makes an event, `later` microseconds on to keep the order of what one message holds."""
        common: dict[str, Any] = {"at": self.at + later, "agent_id": self.agent_id, "model": self.model}
        common |= {"cwd": self.cwd} if self.cwd else {"cwd_sha256": self.cwd_sha256}
        return Event(kind, SOURCE, Channel.LOG, self.session_id, **common | fields)


def _recognises(record: Record, path: Path) -> bool:
    return "sessionId" in record and "projectHash" in record


def _read(state: State, record: Record, file: LogFile) -> tuple[State, list[Event]]:
    record = as_record(record)
    chat = _Chat(**state)
    if _recognises(record, file.path):
        chat = _header(record, file)
        events = [event for message in records(record, "messages") for event in _message(chat, message)]
        events += _title(chat, record)
    elif changes := mapping(record, "$set"):
        # Its messages are the history as rewound or compressed. Only the opening context is new.
        for message in records(changes, "messages")[:1]:
            _note_folder(chat, _text(message))
        events = _title(chat, changes)
    else:
        events = _message(chat, record)
    return vars(chat), events


def _header(header: Record, file: LogFile) -> _Chat:
    chat = _Chat(session_id=required(header, "sessionId"), cwd_sha256=string(header, "projectHash"))
    chat.at = timestamp(header.get("startTime")) or file.modified_at
    folder = file.path.parent
    # Only the name of its folder says whose subagent this is.
    if header.get("kind") == "subagent" and _UUID.fullmatch(folder.name):
        chat.session_id, chat.agent_id = folder.name, chat.session_id
        directories = header.get("directories")
        if isinstance(directories, list) and directories and isinstance(directories[0], str):
            chat.cwd = directories[0]
    return chat


def _title(chat: _Chat, metadata: Record) -> list[Event]:
    title = string(metadata, "summary")
    if not title or not chat.session_id or chat.agent_id:
        return []
    return [chat.event(Kind.SESSION, title=title)]


def _text(message: Record) -> str:
    if isinstance(text := message.get("content"), str):
        return text
    parts = records(message, "content") or [mapping(message, "content")]
    return "".join(string(part, "text") for part in parts if not part.get("thought"))


def _note_folder(chat: _Chat, text: str) -> None:
    if not content.typed(text) and (found := _FOLDER.search(text)):
        chat.cwd = found[1]


def _message(chat: _Chat, message: Record) -> list[Event]:
    kind = message.get("type")
    if kind not in ("user", "gemini", "info", "error"):
        return []
    if not chat.session_id:
        raise BadRecord("no header line with a sessionId comes before this one")
    message_id, stamp = required(message, "id"), required_time(message, "timestamp")
    is_first, is_new = not chat.message_id, message_id != chat.message_id
    if is_new:
        chat.at = max(stamp, chat.latest + 1) if stamp >= chat.stamp else stamp
        chat.message_id, chat.stamp, chat.counted = message_id, stamp, False

    if kind == "gemini":
        events = _answer(chat, message, is_new)
    elif kind == "user":
        events = _task(chat, message, is_first) if chat.agent_id else _prompt(chat, message)
    else:
        events = _notice(chat, message)
    chat.latest = max((event.at for event in events), default=chat.latest)
    return events


def _prompt(chat: _Chat, message: Record) -> list[Event]:
    if any("functionResponse" in part for part in records(message, "content")):
        return []
    text = _text(message)
    _note_folder(chat, text)
    typed = content.typed(text)
    return [chat.event(Kind.PROMPT, id=chat.message_id, text=typed)] if typed else []


def _task(chat: _Chat, message: Record, is_first: bool) -> list[Event]:
    if not is_first:
        return []
    title = content.typed(_text(message)).partition("\n")[0]
    return [chat.event(Kind.AGENT, title=title), chat.event(Kind.TURN_START, id=chat.message_id)]


def _notice(chat: _Chat, message: Record) -> list[Event]:
    text = _text(message)
    if text.startswith(("Request cancelled", "User cancelled the request")):
        return [chat.event(Kind.INTERRUPT, id=chat.message_id, status=Status.INTERRUPTED)]
    if message["type"] == "error" and text.startswith("[API Error"):
        return [chat.event(Kind.TURN_ERROR, id=chat.message_id, text=text)]
    return []


def _answer(chat: _Chat, message: Record, is_new: bool) -> list[Event]:
    calls, counts = records(message, "toolCalls"), mapping(message, "tokens")
    if isinstance(message.get("content"), list) and not (calls or counts or message.get("model")):
        return []  # the client put these words into the history itself
    chat.model = string(message, "model") or chat.model
    events = []
    if is_new and (text := _text(message)).strip():
        events.append(chat.event(Kind.MESSAGE, id=chat.message_id, text=text))
        # No line marks a turn's end. Calls that are added to this message later come after the marker.
        if not calls and not chat.agent_id:
            events.append(chat.event(Kind.TURN_END, id=chat.message_id, presumed=True))
    if counts and not chat.counted:
        chat.counted = True
        events.append(chat.event(Kind.USAGE, id=chat.message_id, tokens=_tokens(counts)))
    for place, call in enumerate(calls, 1):
        events += _call(chat, call, place)
    return events


def _tokens(counts: Record) -> Tokens:
    cached = count(counts, "cached")
    return Tokens(
        input=max(0, count(counts, "input") - cached) + count(counts, "tool"),
        cache_read=cached,
        output=count(counts, "output") + count(counts, "thoughts"),
    )


def _call(chat: _Chat, call: Record, place: int) -> list[Event]:
    start = chat.event(
        Kind.CALL_START,
        later=place,
        id=string(call, "id") or f"{chat.message_id}-{place}",
        tool_name=string(call, "name") or "unknown",
        input=tool_input(call.get("args")) or {},
        matched_by_input=True,
    )
    if call.get("status") in _UNFINISHED:
        return [start]
    result = _result(start.tool_name, call)
    at = max(start.at, timestamp(call.get("timestamp")) or 0)
    patch = content.applied_patch(mapping(call, "resultDisplay"))
    events = [start, start._replace(kind=Kind.CALL_END, at=at, **result._asdict(), **patch)]
    if agent_id := string(call, "agentId"):
        agent_type = string(mapping(call, "args"), "agent_name") or start.tool_name
        events.append(chat.event(Kind.AGENT, agent_id=agent_id, agent_type=agent_type, spawned_by=start.id))
        events.append(chat.event(Kind.TURN_END, at=at, id=agent_id, agent_id=agent_id))
    elif chat.agent_id and start.tool_name == _SUBAGENT_DONE and result.status is Status.SUCCESS:
        events.append(chat.event(Kind.TURN_END, at=at, id=chat.agent_id))
    return events


def _result(tool_name: str, call: Record) -> CallResult:
    parts = records(call, "result")
    response = mapping(mapping(parts[0], "functionResponse"), "response") if parts else {}
    text = content_text(response.get("error") or response.get("output")) or string(call, "resultDisplay")
    match call.get("status"):
        case "success":
            return content.completion(tool_name, text)
        case "error":
            return content.refusal(text, Status.FAILURE)
        case "cancelled":
            return content.refusal(text, Status.INTERRUPTED)
    return CallResult(Status.UNKNOWN, text)


def _is_content(state: State, record: Record) -> bool:
    messages = records(record, "messages") or [record]
    return any("content" in message and message.get("type") not in ("user", "info") for message in messages)


LOG = LogFormat("gemini-chat", SOURCE, _recognises, _read, _is_content)
