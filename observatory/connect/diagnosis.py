"""How each source is doing, and what mends it. `observatory doctor` and the Sources page both show this."""

import os
import shlex
from collections import Counter
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from django.conf import settings

from feed.clients import registry
from feed.domain import clock
from feed.domain.events import Channel
from feed.domain.intake import Heard, History, Unreadable
from feed.domain.pricing import PriceList
from feed.ingest.files import folders
from feed.ingest.files.log_files import SUFFIXES
from feed.store.bookkeeping import intake_status
from feed.store.write import set_aside
from observatory.connect import hook, own_file, storage_checks
from observatory.connect.clients import CLIENTS, FileClient, LocalClient, SettingsClient
from observatory.connect.problems import Problem, own_command
from observatory.connect.settings_file import SettingsFile, Unusable, entries
from observatory.server import spool_lock
from observatory.server.spool_lock import Forwarder

# A log may gain a line, such as a title, with no hook. It does not go on so for hours.
_SILENT_AFTER = 3 * clock.HOUR


class Connection(StrEnum):
    NOT_FOUND = "not found"
    NOT_CONNECTED = "not connected"
    BROKEN = "needs attention"
    CONNECTED = "connected"
    LOGS_ONLY = "logs only"  # and none the worse for it


@dataclass(frozen=True)
class ClientReport:
    label: str
    connection: Connection
    settings_path: Path | None  # None for a client without hooks
    log_folder: Path
    log_files: int
    hook_heard_at: int | None
    log_heard_at: int | None
    problem: Problem | None

    @property
    def is_worth_describing(self) -> bool:
        """A client that is not on this machine may still be heard, from another or through an import."""
        return self.connection is not Connection.NOT_FOUND or bool(self.hook_heard_at or self.log_heard_at)


@dataclass(frozen=True)
class Sender:
    """Whatever was heard other than through a client's hooks and log files."""

    label: str
    route: str
    heard_at: int


@dataclass(frozen=True)
class Diagnosis:
    data_folder: Path
    clients: list[ClientReport]
    senders: list[Sender]
    spool: hook.Spool
    forwarder: Forwarder | None
    history: History | None
    unreadable: list[Unreadable]
    problems: list[Problem]  # those of no one client

    @property
    def problem_count(self) -> int:
        return len(self.problems) + sum(client.problem is not None for client in self.clients)

    @property
    def unreadable_count(self) -> int:
        return sum(each.count for each in self.unreadable)


def examine(data_folder: Path) -> Diagnosis:
    forwarder = spool_lock.forwarder(data_folder)
    # A forwarder stores nothing here, so whatever this database has heard is out of date.
    heard = [] if forwarder else intake_status.last_heard()
    log_files: Counter[str] = Counter()
    for name, count in intake_status.log_file_counts().items():
        if name in registry.SOURCES:
            log_files[registry.SOURCES[name]] += count
    log_folders = registry.log_folders(os.environ, Path.home(), settings.OBSERVATORY_LOG_FOLDERS)
    spool = hook.measure_spool(data_folder)
    unreadable = intake_status.unreadable()
    problems = storage_checks.problems(data_folder, spool, forwarder)
    problems += [
        Problem(f"`OBSERVATORY_LOG_FOLDERS` names {folder}, which is not there.")
        for folder in settings.OBSERVATORY_LOG_FOLDERS
        if not os.path.lexists(folder)
    ]
    problems += filter(
        None, (*map(_log_folder_problem, log_folders), _set_aside(unreadable), _prices_problem(data_folder))
    )
    return Diagnosis(
        data_folder=data_folder,
        clients=[
            _client_report(each, data_folder, heard, log_files[each.source]) for each in CLIENTS.values()
        ],
        senders=[_sender(each) for each in heard if not _is_a_clients_own(each)],
        spool=spool,
        forwarder=forwarder,
        history=intake_status.history(),
        unreadable=unreadable,
        problems=problems,
    )


def reread_command(record: Unreadable) -> str:
    """Writes the command that reads a mended file again. Empty for a record from no file."""
    return own_command("import", record.place) if record.place.startswith("/") else ""


def _is_a_clients_own(heard: Heard) -> bool:
    return heard.source in CLIENTS and heard.channel in (Channel.HOOK, Channel.LOG)


def _sender(heard: Heard) -> Sender:
    routes = {Channel.OTLP: "OTLP", Channel.API: "events", Channel.LOG: "files", Channel.HOOK: "hooks"}
    return Sender(registry.LABELS.get(heard.source, heard.source), routes[heard.channel], heard.at)


def _client_report(
    client: LocalClient, data_folder: Path, heard: list[Heard], log_files: int
) -> ClientReport:
    heard_at = {each.channel: each.at for each in heard if each.source == client.source}
    report = ClientReport(
        label=client.label,
        connection=Connection.NOT_FOUND,
        settings_path=client.settings_path if isinstance(client, SettingsClient | FileClient) else None,
        log_folder=client.log_folders[0],
        log_files=log_files,
        hook_heard_at=heard_at.get(Channel.HOOK),
        log_heard_at=heard_at.get(Channel.LOG),
        problem=None,
    )
    if not client.is_found():
        return report
    if not isinstance(client, SettingsClient | FileClient):
        return replace(report, connection=Connection.LOGS_ONLY)
    connect = own_command("connect", client.source)
    try:
        found = (
            _own_file(client, data_folder)
            if isinstance(client, FileClient)
            else _entries(client, data_folder)
        )
    except Unusable as error:
        problem = Problem(f"{error}. Mend the file, then connect.", connect)
        return replace(report, connection=Connection.BROKEN, problem=problem)
    if found is None and client.source not in registry.NEED_THE_HOOK:
        return replace(report, connection=Connection.LOGS_ONLY)
    if found is None:
        unseen = "may be missed" if registry.BY_ID[client.source].status_files else "are not seen"
        problem = Problem(f"Without the hook, permission prompts {unseen} and calls show late.", connect)
        return replace(report, connection=Connection.NOT_CONNECTED, problem=problem)
    if found.fault:
        return replace(report, connection=Connection.BROKEN, problem=Problem(found.fault, connect))
    if obstacle := found.obstacle or _silence(report, client.settings_path, data_folder):
        return replace(report, connection=Connection.BROKEN, problem=Problem(obstacle))
    return replace(report, connection=Connection.CONNECTED)


class _Installed(NamedTuple):
    fault: str  # that `connect` mends
    obstacle: str = ""  # that only the person can remove


def _own_file(client: FileClient, data_folder: Path) -> _Installed | None:
    if (content := own_file.read(client)) is None:
        return None
    if content != client.content(data_folder):
        return _Installed(
            f"{client.settings_path} is out of date, was edited, or is for another data folder."
        )
    if not hook.RECORDING.is_installed(data_folder):
        return _Installed(f"{hook.RECORDING.path(data_folder)} is missing or out of date.")
    return _Installed("")


def _entries(client: SettingsClient, data_folder: Path) -> _Installed | None:
    file = SettingsFile.read(client.settings_path)
    client.check_readable(file)
    if not entries(file.text):
        return None
    return _Installed(_installation_fault(client, file, data_folder), client.obstacle(file))


def _installation_fault(client: SettingsClient, file: SettingsFile, data_folder: Path) -> str:
    registered = entries(file.text, [hook.RECORDING])
    if any(entry.command != hook.command(data_folder, client.source) for entry in registered):
        return f"The hook was set up for a data folder other than {data_folder}, or was edited."
    waiting = entries(file.text, [hook.WAITING])
    if any(entry.command != client.waiting_handler(data_folder)["command"] for entry in waiting):
        return "The hook that waits for answers was set up for another installation, or was edited."
    for script in [hook.RECORDING, hook.WAITING] if waiting else [hook.RECORDING]:
        if not script.is_installed(data_folder):
            return f"{script.path(data_folder)} is missing or out of date."
    have, want = Counter(entry.event for entry in registered), Counter(client.events())
    if missing := want - have:
        return f"The hook is not registered for {', '.join(missing)}."
    if surplus := have - want:
        return f"The hook has entries that it should not have, for {', '.join(surplus)}."
    return ""


def _silence(report: ClientReport, settings_path: Path, data_folder: Path) -> str:
    """Says so if the client's logs show it at work while its hook does not run."""
    if report.log_heard_at is None or hook.measure_spool(data_folder).events:
        return ""
    remedy = "Restart its open sessions. Managed or project settings can also switch hooks off."
    if report.hook_heard_at is not None:
        is_silent = report.log_heard_at > report.hook_heard_at + _SILENT_AFTER
        return f"{report.label} has been at work since its hook last ran. {remedy}" if is_silent else ""
    written_at = settings_path.stat().st_mtime_ns // 1000
    if report.log_heard_at < written_at + clock.MINUTE:
        return ""
    return f"{report.label} has been at work, but its hook has never run. {remedy}"


def _log_folder_problem(folder: Path) -> Problem | None:
    if not (error := folders.first_unreadable(folder, SUFFIXES)):
        return None
    at_fault = Path(error.filename)
    while not os.path.lexists(at_fault):  # a folder above hides it
        at_fault = at_fault.parent
    remedy = f"chmod -R u+rX {shlex.quote(str(at_fault))}" if isinstance(error, PermissionError) else ""
    return Problem(f"The logs in {error.filename} cannot be read: {error.strerror}.", remedy)


def _set_aside(unreadable: list[Unreadable]) -> Problem | None:
    if not any(Path(record.place).parent == set_aside.folder() for record in unreadable):
        return None
    text = "Some events could not be stored, and were set aside. Load them once their cause is gone."
    return Problem(text, own_command("import", set_aside.folder()))


def _prices_problem(data_folder: Path) -> Problem | None:
    try:
        PriceList.load(data_folder / "prices.toml")
    except ValueError as error:
        return Problem(f"{error}. Its prices are left out until it is mended.")
    return None
