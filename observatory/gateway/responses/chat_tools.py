"""Offers a Responses request's tools to a chat upstream as plain functions, and restores their calls."""

from collections import Counter
from dataclasses import dataclass, replace

from observatory.gateway import wire
from observatory.gateway.increments import StreamedCall

_LONGEST_NAME = 64
_CALLABLE = ("function", "custom")
_TEXT_PARAMETERS = {"type": "object", "properties": {"input": {"type": "string"}}, "required": ["input"]}


@dataclass(frozen=True, slots=True)
class _Tool:
    namespace: str
    name: str
    definition: wire.Json

    @property
    def custom(self) -> bool:
        return self.definition.get("type") == "custom"


class ChatTools:
    """Maps tools to chat functions and back. Built-in ones, such as `web_search`, are left out."""

    def __init__(self, offered: list[wire.Json]) -> None:
        tools = [tool for definition in offered for tool in _flattened(definition)]
        uses = Counter(tool.name for tool in tools)
        # A tool keeps its own name where it can, since the client's instructions refer to that.
        self._by_chat_name = {
            _qualified(tool) if tool.namespace and uses[tool.name] > 1 else tool.name: tool for tool in tools
        }
        self._chat_names = {(tool.namespace, tool.name): name for name, tool in self._by_chat_name.items()}

    def definitions(self) -> list[wire.Json]:
        return [
            {"type": "function", "function": _function(tool) | {"name": name}}
            for name, tool in self._by_chat_name.items()
        ]

    def chat_name(self, reference: wire.Json) -> str:
        """Returns the name by which the upstream knows the tool of a call, or of a `tool_choice`."""
        name = wire.as_string(reference.get("name"))
        return self._chat_names.get((wire.as_string(reference.get("namespace")), name), name)

    def is_rewritten(self, call: StreamedCall) -> bool:
        tool = self._by_chat_name.get(call.name)
        return tool is not None and bool(tool.namespace or tool.custom)

    def restored(self, call: StreamedCall) -> StreamedCall:
        """Turns a whole call to a rewritten tool into what the client expects."""
        tool = self._by_chat_name[call.name]
        fields = call.fields | ({"namespace": tool.namespace} if tool.namespace else {})
        call = replace(call, name=tool.name, fields=fields)
        if not tool.custom:
            return call
        text = wire.as_object(wire.parse(call.arguments)).get("input")
        return replace(call, custom=True, arguments=text if isinstance(text, str) else call.arguments)


def _flattened(definition: wire.Json) -> list[_Tool]:
    namespace, members = "", [definition]
    if definition.get("type") == "namespace":
        namespace, members = wire.as_string(definition.get("name")), wire.as_objects(definition.get("tools"))
    return [
        _Tool(namespace, wire.as_string(member.get("name")), member)
        for member in members
        if member.get("type") in _CALLABLE
    ]


def _qualified(tool: _Tool) -> str:
    return f"{tool.namespace.rstrip('_')}__{tool.name}"[-_LONGEST_NAME:]


def _function(tool: _Tool) -> wire.Json:
    function = wire.without(tool.definition, "type", "format", "defer_loading")
    description = wire.as_string(function.get("description"))
    if tool.namespace:
        function["description"] = description = f"[{tool.namespace}] {description}"
    if tool.custom:
        description += "\n\nPut the tool's whole text in `input`."
        if grammar := wire.as_object(tool.definition.get("format")).get("definition"):
            description += f" It follows this grammar:\n{grammar}"
        function |= {"description": description.lstrip(), "parameters": _TEXT_PARAMETERS}
    return function
