"""Brings a session's projections up to date with its new events. Each step reads what those before wrote."""

from feed.store.event_log import Group
from feed.store.projection import agents, closing, evidence, facts, items, lanes, loops, permissions, state
from feed.store.workspace import Workspace


def project(work: Workspace, groups: dict[str, Group]) -> None:
    facts.gather(work, [event for group in groups.values() for event in group.new])
    items.merge(work, groups)
    agents.gather(work, groups)
    running = closing.close_open_calls(work)
    permissions.find_answers(work)
    agents.judge(work)
    newest = lanes.walk(work)
    evidence.summarise(work)
    loops.look(work)
    state.judge(work, running, newest)
