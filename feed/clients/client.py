"""Everything that Observatory knows about a client, as one value."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from feed.clients.answering import Answering
from feed.clients.base import Record
from feed.clients.formats import AnyFormat
from feed.clients.status_files import StatusFiles
from feed.domain.allowances import Allowance
from feed.domain.events import Event
from feed.domain.tools import Tool

if TYPE_CHECKING:
    from feed.clients.otlp.signals import Log, OtlpSpan

Environ = Mapping[str, str]
Version = tuple[int, ...]


class Telemetry(NamedTuple):
    """Reads a client's own OpenTelemetry. Each reader returns None for what another program sent."""

    span: Callable[["OtlpSpan"], list[Event] | None]
    log: Callable[["Log", int], list[Event] | None]  # with the time to use if the record has none


class Registered(NamedTuple):
    """A client's settings file with the hook in it."""

    path: Path
    settings: Record
    places: list[tuple[str, int, int]]  # of each of our entries: the event, the group, the place in it


@dataclass(frozen=True)
class HookSetup:
    """Tells `observatory connect` how to register the hook in a client's JSON settings."""

    program: str  # its name on PATH
    path: Callable[[Environ, Path], Path]  # of the settings, given the environment and the home folder
    events: Sequence[str]
    handler: Callable[[str], dict[str, Any]]  # the entry that runs a command; only a hung disk times it out
    obstacle: Callable[[Registered], str]  # says what keeps the hook from running, and what to do; or ""
    accepts: Callable[[Version, str], bool] | None = None  # an event, where that depends on the version
    encodings: Sequence[str] = ("utf-8",)
    reads_comments: bool = False


class AllowRules(NamedTuple):
    """How a person tells a client to run a command without asking."""

    place: str  # where such a rule goes, in words
    write: Callable[[Allowance], str]  # the rule; empty if the client's rules cannot be that narrow
    separator: str = "\n"


@dataclass(frozen=True)
class HookFile:
    """Tells `observatory connect` to write a whole file, for a client that loads all those in a folder."""

    program: str
    path: Callable[[Environ, Path], Path]
    content: Callable[[str], str]  # given the shell command that runs the hook
    events: Sequence[str]


@dataclass(frozen=True)
class Client:
    id: str  # the `source` of its events, and its name in routes and commands
    label: str
    # The folders of its logs, or single files, given the environment and the home. They need not exist.
    roots: Callable[[Environ, Path], list[Path]] = lambda environ, home: []
    logs: tuple[AnyFormat, ...] = ()  # the formats of the files in those folders
    hooks: Callable[[Record, int], list[Event]] | None = None  # reads a payload, given when it arrived
    telemetry: Telemetry | None = None
    tools: Mapping[str, Tool] = field(default_factory=dict)  # by name
    resume: str = ""  # the command that reopens a session, with {id} for its id
    hook_setup: HookSetup | HookFile | None = None
    logs_show_prompts: bool = False  # so that little is lost without the hook
    status_files: StatusFiles | None = None
    daemon_flag: str = ""  # in the command of a process that runs the hooks of many terminals
    answering: Answering | None = None
    allow_rules: AllowRules | None = None
