"""A tool chain's header, worked out as it is rendered."""

from collections.abc import Iterable

from django import template

from feed.domain import chains, overlap
from feed.domain.events import Status

register = template.Library()

register.simple_tag(chains.chain_tool_summary, name="chain_tool_summary")
register.simple_tag(chains.chain_total_duration, name="chain_total_duration")
register.simple_tag(chains.chain_status, name="chain_status")
register.simple_tag(overlap.elapsed_ms, name="chain_elapsed")


@register.simple_tag
def chain_failures(pairs: Iterable[chains.ToolPair]) -> int:
    """The status hides failures for as long as any call runs."""
    return [pair.status for pair in pairs].count(Status.FAILURE)
