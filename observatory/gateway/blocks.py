"""`<use_tool>` blocks: tool calls written as text, for the obsidian-xml output mode."""

import html
import re
from dataclasses import replace
from typing import Any
from xml.sax.saxutils import escape

from observatory.gateway import wire
from observatory.gateway.increments import (
    CallAhead,
    CallStart,
    Delta,
    Increment,
    Passed,
    StreamedCall,
    whole_call,
)

OPEN, CLOSE = "<use_tool>", "</use_tool>"
_TAG = r"[^\W\d][\w.-]*"
_ELEMENT = re.compile(rf'\s*<({_TAG})(?: key="([^"]*)")?\s*(?:/>|>(.*?)</\1>)', re.DOTALL)
_ENTITY = re.compile(r"&(?:lt|gt|amp|quot|apos|#\d{1,7}|#x[\da-fA-F]{1,6});")
_QUOTES = {'"': "&quot;"}


def render(call: StreamedCall) -> str:
    arguments = None if call.custom else wire.parse(call.arguments)
    if not isinstance(arguments, dict):
        arguments = {"input" if call.custom else "arguments": call.arguments}
    lines = [f"  <name>{escape(call.name)}</name>"]
    for key, value in arguments.items():
        text = escape(value if isinstance(value, str) else wire.to_text(value))
        if re.fullmatch(_TAG, key) and key != "use_tool":
            lines.append(f"  <{key}>{text}</{key}>")
        else:
            lines.append(f'  <argument key="{escape(key, _QUOTES)}">{text}</argument>')
    return "\n".join([OPEN, *lines, CLOSE])


def parse(block: str, choice: int, schemas: dict[str, wire.Json]) -> StreamedCall | None:
    """Reads a block's call. None unless it holds nothing but elements, of which one names a tool."""
    inside = block[len(OPEN) : -len(CLOSE)].rstrip()
    name, values, position = "", {}, 0
    while position < len(inside):
        if not (element := _ELEMENT.match(inside, position)):
            return None
        tag, key, value = element.groups()
        if tag == "name" and not name:
            name = _unescape(value or "").strip()
        else:
            values[tag if key is None else _unescape(key)] = _unescape(value or "")
        position = element.end()
    if not name:
        return None
    properties = wire.as_object(schemas.get(name, {}).get("properties"))
    arguments = {key: _typed(text, wire.as_object(properties.get(key))) for key, text in values.items()}
    return StreamedCall(choice, wire.new_id("call_"), name, wire.to_text(arguments), block=block)


def _unescape(text: str) -> str:
    # Only XML's entities: HTML would read the "&copy" of a URL as a sign.
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)


def _typed(text: str, schema: wire.Json) -> Any:
    """Gives a value the type in the tool's schema. Without one, objects and lists are JSON."""
    types = []
    for option in (schema, *wire.as_objects(schema.get("anyOf")), *wire.as_objects(schema.get("oneOf"))):
        declared = option.get("type") or []
        types += declared if isinstance(declared, list) else [declared]
    if text.strip() == "null" and "null" in types:
        return None
    value = None if "string" in types else wire.parse(text)
    return value if isinstance(value, dict | list) or (types and value is not None) else text


class BlockFinder:
    """Turns blocks in a reply's text into calls. Only text that may be part of one is held back."""

    def __init__(self, request: wire.Json) -> None:
        tools = [
            wire.as_object(tool.get("function")) or tool for tool in wire.as_objects(request.get("tools"))
        ]
        self._schemas = {
            wire.as_string(tool.get("name")): wire.as_object(tool.get("parameters")) for tool in tools
        }
        self._held: dict[int, str] = {}

    def take(self, increment: Increment) -> list[Increment]:
        match increment:
            case Delta() if increment.text:
                found = self._scan(increment.choice, increment.text)
                if not (increment.fields or increment.choice_fields):
                    return found
                if found and isinstance(found[0], Delta):
                    return [replace(increment, text=found[0].text), *found[1:]]
                return [replace(increment, text=""), *found]
            case CallStart():
                return [*self._release(increment.call.choice), increment]
            case Passed() if increment.event["type"] == "response.output_item.done":
                return [*self._release(increment.choice), increment]
        return [increment]

    def close(self) -> list[Increment]:
        return [increment for choice in list(self._held) for increment in self._release(choice)]

    def _release(self, choice: int) -> list[Increment]:
        held = self._held.pop(choice, "")
        return [Delta(choice, held)] if held else []

    def _scan(self, choice: int, more: str) -> list[Increment]:
        held = self._held.get(choice, "")
        text, searched = held + more, max(len(held) - len(CLOSE), 0)
        increments: list[Increment] = []
        while (end := text.find(CLOSE, searched)) >= 0:
            end += len(CLOSE)
            start = text.rfind(OPEN, 0, end)
            call = parse(text[start:end], choice, self._schemas) if start >= 0 else None
            if before := text[: start if call else end]:
                increments.append(Delta(choice, before))
            if call:
                increments += whole_call(call)
            text, searched = text[end:], 0
        start = _possible_start(text)
        if start:
            increments.append(Delta(choice, text[:start]))
        self._held[choice] = text[start:]
        return [*increments, CallAhead(choice)] if text.startswith(OPEN, start) else increments


def _possible_start(text: str) -> int:
    """Finds where a block may begin: at the text's length if nowhere."""
    start = text.find(OPEN)
    while start >= 0:
        after = text[start + len(OPEN) :].lstrip()
        if not after or after.startswith("<"):  # else it is prose about the tag
            return start
        start = text.find(OPEN, start + 1)
    last = text.rfind("<")
    return last if last >= 0 and OPEN.startswith(text[last:]) else len(text)
