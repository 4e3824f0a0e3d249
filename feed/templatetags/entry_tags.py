"""Filters and tags for the feed's entries: where each belongs in the page, and what its partial shows."""

from collections.abc import Iterable
from hashlib import blake2b
from html import escape
from urllib.parse import urlencode

from django import template
from django.utils.safestring import SafeString

from feed.domain.clock import MILLISECOND
from feed.rendering import answer, markdown
from feed.rendering.call_row import CallRow, row_of
from feed.store.read.entries import Entry, Lane, LanePlace, Subagent, place_of
from feed.store.rows import AgentRow, ItemRow
from feed.templatetags.formats import row_url

_PROMPT_SHOWN = 600  # characters, before the rest is folded away
_PROMPT_LINES_SHOWN = 8

register = template.Library()

register.filter("answer", answer.to_html)
register.filter("markdown", markdown.to_html)


@register.filter
def kind(entry: Entry) -> str:
    return type(entry).__name__


@register.filter
def order(placed: ItemRow | Subagent) -> str:
    """Returns the text by which a part sorts in its list."""
    return str(place_of(placed) if isinstance(placed, Subagent) else LanePlace(placed.at, placed.key))


@register.filter
def lane_id(of: Lane | ItemRow) -> str:
    """Returns the element id of a lane, or of an item's. An agent's id may hold anything, so it is hashed."""
    agent = blake2b(of.agent_id.encode(), digest_size=8).hexdigest() if of.agent_id else "main"
    return f"lane-{of.session_id}-{agent}"


@register.filter
def lane_url(lane: Lane) -> str:
    return f"{row_url(lane.session_id, 'lane')}?{urlencode({'agent': lane.agent_id})}"


@register.filter
def subagent_list(subagent: Subagent) -> str:
    """Returns the element id of the list that holds a subagent: its spawning call's, else the main lane."""
    call = subagent.spawning_call
    return f"subagents-{call.id}" if call else lane_id(Lane(subagent.agent.session_id))


@register.filter
def took_ms(agent: AgentRow) -> int | None:
    if agent.started_at is None or agent.ended_at is None:
        return None
    return max(0, agent.ended_at - agent.started_at) // MILLISECOND


@register.filter
def call_attributes(call: ItemRow) -> SafeString:
    """Writes what the scripts read from a row. As template variables, these would cost half as much again."""
    took = "" if call.duration_ms is None else call.duration_ms
    version = f"{call.status}.{call.input}.{call.output}.{took}"  # an open body reloads when it changes
    return SafeString(
        f'id="call-{call.id}" data-order="{escape(order(call))}" data-call="{escape(call.client_id)}"'
        f' data-status="{call.status}" data-from="{_ran_from(call) // MILLISECOND}" data-took="{took}"'
        f' data-version="{version}"'
    )


def _ran_from(call: ItemRow) -> int:
    """Returns when a call began to run. Its duration leaves out a wait, so this counts back from the end."""
    began = call.ran_at or call.at
    if call.ended_at is None or call.duration_ms is None:
        return began
    return max(began, call.ended_at - call.duration_ms * MILLISECOND)


@register.simple_tag(takes_context=True)
def call_row(context: template.Context, call: ItemRow) -> CallRow:
    return row_of(call, context["session"], is_open=call.id == context.get("target_id"))


@register.simple_tag(takes_context=True)
def call_rows(context: template.Context, calls: Iterable[ItemRow]) -> list[CallRow]:
    return [call_row(context, call) for call in calls]


@register.filter
def opening(prompt: str) -> str:
    """Returns as much of a prompt as shows while it is folded."""
    return "\n".join(prompt[:_PROMPT_SHOWN].split("\n")[:_PROMPT_LINES_SHOWN])
