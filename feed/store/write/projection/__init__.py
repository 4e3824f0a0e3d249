"""Brings a session's projections up to date with its new events. Each step reads what those before wrote."""

from feed.store.write.event_log import Group, new_events
from feed.store.write.projection import (
    agents,
    closing,
    evidence,
    facts,
    items,
    lanes,
    loops,
    outcomes,
    permissions,
    place,
    state,
    title,
)
from feed.store.write.workspace import Workspace


def project(work: Workspace, groups: dict[str, Group]) -> None:
    former_cwd, had_events = work.session.cwd, bool(work.session.last_event_at)
    events = new_events(groups)
    facts.gather(work, events)
    title.gather(work, groups)
    place.gather(work, events)
    items.merge(work, groups)
    if had_events and work.session.cwd != former_cwd:
        items.follow_folder(work)
    outcomes.gather(work, events)
    agents.gather(work, groups)
    state.gather(work, events)
    running = closing.close_open_calls(work)
    permissions.find_answers(work)
    agents.judge(work)
    newest = lanes.walk(work)
    work.write_items()
    evidence.judge_tests(work)
    loops.look(work, newest)
    state.judge(work, running, newest)
