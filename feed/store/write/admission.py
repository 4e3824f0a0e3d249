"""Decides which events are kept: none of an ignored project's, and none that were deleted."""

from collections.abc import Iterable, Sequence
from enum import StrEnum, auto
from fnmatch import fnmatchcase
from functools import lru_cache
from os.path import expanduser
from typing import NamedTuple

from django.conf import settings

from feed.domain import pairing
from feed.domain.digests import digest, short_hex
from feed.domain.events import FACT_KINDS, Channel, Event, Kind
from feed.store import sql
from feed.store.write import event_log


class Exclusion(StrEnum):
    IGNORED = auto()
    REMOVED = auto()


def is_ignored(path: str) -> bool:
    return bool(path) and _matches(path, tuple(settings.OBSERVATORY_IGNORE))


def folder_pattern(glob: str) -> str:
    """Expands an ignored glob's `~`, and drops an ending that only means all that is in the folder."""
    return expanduser(glob).rstrip("/").removesuffix("/**")  # noqa: PTH111 (Path would rewrite the glob)


@lru_cache(maxsize=1024)
def _matches(path: str, globs: tuple[str, ...]) -> bool:
    """Matches a path, or any folder above it. A glob that is not absolute may match at any depth."""
    for glob in globs:
        pattern = folder_pattern(glob)
        pattern = pattern if pattern.startswith(("/", "*")) else f"*/{pattern}"
        if fnmatchcase(path.rstrip("/"), pattern) or fnmatchcase(path, f"{pattern}/*"):
            return True
    return False


class TombstoneRow(NamedTuple):
    until: int = 0
    ignored_path: str = ""
    subjects: str = ""

    def covers(self, event: Event) -> bool:
        """Tells whether the event is from before the removal: by its time or, if it has none, by its id."""
        if event.at <= self.until:
            return True
        is_undated = event.undated or event.channel is Channel.HOOK
        return is_undated and bool(event.id) and _mark(event_log.subject_of(event, "")) in self.subjects


def _mark(subject: str) -> str:
    return f"{short_hex(digest(subject))} "


def tombstones(session_keys: Iterable[str]) -> dict[str, TombstoneRow]:
    query = "SELECT session_key, until, ignored_path, subjects FROM feed_tombstone WHERE session_key IN"
    return {key: TombstoneRow(*rest) for key, *rest in sql.fetch_in(query, (), session_keys)}


def bury(
    session_key: str, revision: int, until: int = 0, ignored_path: str = "", subjects: Iterable[str] = ()
) -> None:
    earlier = tombstones([session_key]).get(session_key, TombstoneRow())
    with_ids = (subject for subject in subjects if not subject.startswith((*pairing.LOOK_ALIKES, "fact:")))
    marks = earlier.subjects + "".join(map(_mark, with_ids))
    sql.execute(
        """INSERT INTO feed_tombstone (session_key, until, ignored_path, subjects, revision)
        VALUES (?, ?, ?, ?, ?) ON CONFLICT (session_key) DO UPDATE SET until = excluded.until,
        ignored_path = excluded.ignored_path, subjects = excluded.subjects, revision = excluded.revision""",
        (session_key, max(until, earlier.until), ignored_path, marks, revision),
    )


def _is_new_activity(event: Event) -> bool:
    # An undated fact has its file's time. The rest may be a log's last lines, once skipped.
    is_aside = bool(event.agent_id) or event.background
    return not is_aside and event.kind not in (*FACT_KINDS, Kind.TURN_END, Kind.SESSION_END)


def admit(
    events: list[Event], known_cwd: str | None, tombstone: TombstoneRow | None, revision: int
) -> list[Event]:
    """Returns the events of one session that may be stored. `known_cwd` is None if it has no row."""
    if tombstone:
        if is_ignored(tombstone.ignored_path):
            return []
        events = [event for event in events if not tombstone.covers(event)]
        if known_cwd is None and not any(map(_is_new_activity, events)):
            return []
    if not settings.OBSERVATORY_IGNORE or not events:
        return events
    cwd = known_cwd or min(((event.at, event.cwd) for event in events if event.cwd), default=(0, ""))[1]
    if is_ignored(cwd):
        # Remembered, since its later events may name another folder, or none.
        bury(events[0].session_id, revision, ignored_path=cwd)
        return []
    return [event for event in events if not is_ignored(event.cwd)]


def exclusions(events: Sequence[Event]) -> list[Exclusion | None]:
    """Says of each event, once it has been through the writer, why it was not admitted."""
    buried = tombstones({event.session_id for event in events})
    revived = {key for (key,) in sql.fetch_in("SELECT key FROM feed_session WHERE key IN", (), buried)}

    def exclusion(event: Event) -> Exclusion | None:
        tombstone = buried.get(event.session_id, TombstoneRow())
        if is_ignored(event.cwd) or is_ignored(tombstone.ignored_path):
            return Exclusion.IGNORED
        if tombstone.until and (event.session_id not in revived or tombstone.covers(event)):
            return Exclusion.REMOVED
        return None

    return list(map(exclusion, events))
