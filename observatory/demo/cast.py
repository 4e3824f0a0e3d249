"""The twenty agents and their past, as events in the order that they fall due."""

from collections.abc import Iterator
from itertools import count
from random import Random
from typing import NamedTuple

from feed.domain import clock
from feed.domain.events import Event
from observatory.demo import roles, scenes
from observatory.demo.actor import Actor
from observatory.demo.clients import Codex, GeminiCli, HomeMade, SimulatedClient
from observatory.demo.projects import TASKS, Task

HISTORY_DAYS = 14
CLAUDE, CODEX, GEMINI = SimulatedClient(), Codex(), GeminiCli()

# Each began so many seconds before the demo.
_ACTIVE: list[tuple[roles.Role, SimulatedClient, str, int]] = [
    (roles.asks_permission, CLAUDE, "new-cluster", 150),
    (roles.asks_questions, CLAUDE, "prune-readings", 90),
    (roles.plans_and_hits_errors, CLAUDE, "phrases", 32),
    (roles.loops, CLAUDE, "offline-tiles", 130),
    (roles.shares_a_checkout, CLAUDE, "segment-merge", 110),
    (roles.shares_a_checkout, CODEX, "zstd", 100),
    (roles.works, CLAUDE, "dst-offset", 48),
    (roles.works, CLAUDE, "elevation", 36),
    (roles.works, CODEX, "jitter", 30),
    (roles.works, GEMINI, "waypoint-keys", 24),
    (roles.works, CLAUDE, "alert-groups", 18),
    (roles.works, CODEX, "station-pages", 12),
]
# Each began so many minutes before the demo.
_RESTING: list[tuple[roles.Turn, SimulatedClient, str, int]] = [
    (roles.goes_silent, CLAUDE, "probe-leak", 25),
    (roles.cuts_corners, CLAUDE, "gpx-tracks", 10),
    (roles.leaves_tests_failing, CODEX, "cert-expiry", 14),
    (roles.edits_after_tests, CLAUDE, "nan-gauges", 33),
    (roles.only_explains, GEMINI, "pan-redraw", 47),
    (roles.is_refused_tests, CLAUDE, "units", 75),
    (roles.passes_and_exits, GEMINI, "lossy-utf8", 140),
]


class Cue(NamedTuple):
    due: int
    event: Event | None  # none for a pause, which an answer from the page cuts short
    asking: tuple[Actor, Event] | None = None  # who pauses, and on which prompt


def _actor(
    client: SimulatedClient, task: Task, at: int, random: Random, *, own_worktree: bool = True
) -> Actor:
    if own_worktree:
        return Actor(client, f"/code/{task.project.name}/.worktrees/{task.branch}", task.branch, at, random)
    return Actor(client, f"/code/{task.project.name}", "main", at, random)


def _gardener(at: int, random: Random) -> Actor:
    return Actor(HomeMade(), "/srv/greenhouse", "", at, random)


def _as_it_happens(actor: Actor, role: Iterator[None]) -> Iterator[Cue]:
    for _ in role:
        yield from (Cue(event.at, event) for event in actor.take_events())
        if request := actor.request:
            yield Cue(actor.at, None, asking=(actor, request))
            actor.request = None


def _twice_a_day(actor: Actor, turn: roles.Turn, task: Task, start: int) -> Iterator[Cue]:
    """Plays a turn that is over when it arrives, and again before the board would drop it."""
    age = start - actor.at
    for due in count(start, 12 * clock.HOUR):
        actor.at = due - age
        actor.prompt(task.prompt)
        turn(actor, task)
        yield from (Cue(due, event) for event in actor.take_events())


def parts(start: int) -> list[Iterator[Cue]]:
    """Gives each agent's cues, without end. Those due at `start` or before it set the opening scene."""
    gardener = _gardener(start - 2 * clock.MINUTE, Random("greenhouse"))
    cast = [_as_it_happens(gardener, roles.gardens(gardener))]
    for role, client, branch, seconds in _ACTIVE:
        at = start - seconds * clock.SECOND
        own_worktree = role is not roles.shares_a_checkout
        actor = _actor(client, TASKS[branch], at, Random(branch), own_worktree=own_worktree)
        cast.append(_as_it_happens(actor, role(actor, TASKS[branch])))
    for turn, client, branch, minutes in _RESTING:
        actor = _actor(client, TASKS[branch], start - minutes * clock.MINUTE, Random(branch))
        cast.append(_twice_a_day(actor, turn, TASKS[branch], start))
    return cast


def history(start: int) -> Iterator[list[Event]]:
    """Yields whole sessions, newest first, all too old for the board."""
    random = Random("history")
    turns = [roles.passes_and_exits] * 5 + [roles.leaves_tests_failing, roles.only_explains]
    for day in range(1, HISTORY_DAYS + 1):
        latest = start - day * clock.DAY - clock.HOUR
        for task in random.sample(list(TASKS.values()), random.randint(2, 7)):
            at = latest - random.randrange(9 * clock.HOUR)
            actor = _actor(random.choice([CLAUDE, CLAUDE, CODEX, GEMINI]), task, at, random)
            actor.prompt(task.prompt)
            random.choice(turns)(actor, task)
            yield actor.take_events()
        gardener = _gardener(latest, random)
        gardener.prompt("Water the greenhouse beds")
        scenes.water_beds(gardener)
        gardener.end_turn()
        yield gardener.take_events()
