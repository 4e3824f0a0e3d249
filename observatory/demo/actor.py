"""Writes the events of one simulated session, on a clock of its own that may run ahead or behind."""

from random import Random
from typing import Any, NamedTuple
from uuid import UUID

from feed.clients.answering import PromptAnswer
from feed.domain import clock
from feed.domain.events import Channel, Event, Kind, Status, Tokens
from observatory.demo.clients import HomeMade, Request, SimulatedClient

_FRESH_CONTEXT = 14_000
_COMPACT_AT = 165_000


class ScriptedCall(NamedTuple):
    request: Request
    output: str = ""
    seconds: float = 0.05
    status: Status = Status.SUCCESS


class Actor:
    def __init__(self, client: SimulatedClient, cwd: str, branch: str, at: int, random: Random) -> None:
        self.client = client
        self.cwd = cwd
        self.at = at
        self.random = random
        self.agent_id = ""  # the subagent that is acting
        self.request: Event | None = None  # the prompt that it waits on, until `at`
        self.answer: PromptAnswer | None = None  # to that prompt, if one came from the page
        self._branch = branch
        self._session_id = self.new_id()
        self._model = random.choice(client.models)
        self._context = random.randint(_FRESH_CONTEXT, 90_000)
        self._turn_id = ""
        self._events: list[Event] = []

    def new_id(self) -> str:
        return str(UUID(int=self.random.getrandbits(128), version=4))

    def take_events(self) -> list[Event]:
        events, self._events = self._events, []
        return sorted(events, key=lambda event: event.at)

    def wait(self, seconds: float) -> None:
        self.at += round(seconds * clock.SECOND)

    def emit(self, kind: Kind, **fields: Any) -> None:
        self.at += clock.MILLISECOND
        event = Event(
            kind=kind,
            source=self.client.source,
            channel=Channel.API if isinstance(self.client, HomeMade) else Channel.HOOK,
            session_id=self._session_id,
            at=self.at,
            agent_id=self.agent_id,
            turn_id=self._turn_id,
            cwd=self.cwd,
            branch=self._branch,
            **fields,
        )
        self._events.append(event)

    def prompt(self, text: str) -> None:
        self._turn_id = self.new_id()
        self.emit(Kind.PROMPT, id=self.new_id(), text=text)

    def think(self) -> None:
        """Plays one response of the model: time passes and tokens are spent."""
        self.wait(self.random.uniform(1.5, 5))
        if self._context > _COMPACT_AT and not self.agent_id:
            self._context = _FRESH_CONTEXT
            self.emit(Kind.NOTICE, id=self.new_id(), text="Conversation compacted")
        tokens = Tokens(
            input=self.random.randint(5, 300),
            cache_read=self._context,
            cache_write=self.random.randint(300, 2_500),
            output=self.random.randint(60, 900),
        )
        self._context += tokens.cache_write
        window = self.client.context_window
        self.emit(Kind.USAGE, id=self.new_id(), model=self._model, tokens=tokens, context_window=window)

    def say(self, text: str) -> None:
        self.think()
        self.emit(Kind.MESSAGE, id=self.new_id(), text=text)

    def end_turn(self) -> None:
        self.emit(Kind.TURN_END, id=self.new_id())

    def begin(self, request: Request) -> str:
        call_id = f"call_{self.random.getrandbits(64):016x}"
        self.emit(Kind.CALL_START, id=call_id, tool_name=request[0], input=request[1])
        return call_id

    def ask(self, request: Request, until: int) -> None:
        self.emit(Kind.PERMISSION, id=self.new_id(), tool_name=request[0], input=request[1])
        self.request, self.answer, self.at = self._events[-1], None, max(until, self.at)

    def finish(self, call_id: str, step: ScriptedCall) -> None:
        seconds = step.seconds * self.random.uniform(0.6, 1.4)
        self.wait(seconds)
        duration_ms = round(seconds * 1000)
        self.emit(Kind.CALL_END, id=call_id, status=step.status, output=step.output, duration_ms=duration_ms)

    def call(self, *steps: ScriptedCall) -> None:
        """Runs the steps in parallel."""
        self.think()
        call_ids = [self.begin(step.request) for step in steps]
        began = ended = self.at
        for call_id, step in zip(call_ids, steps, strict=True):
            self.at = began
            self.finish(call_id, step)
            ended = max(ended, self.at)
        self.at = ended
