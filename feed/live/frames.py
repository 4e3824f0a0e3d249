"""Composes each tick's frames from the page's own partials. Each is rendered once, however many want it."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar, cast

from feed.live.pacing import Pacer
from feed.live.summaries import Summaries
from feed.rendering import board, live_page
from feed.rendering.header import header_of
from feed.rendering.partials import render
from feed.store.models import Session
from feed.store.read import lookups, updates
from feed.store.read.entries import Lane
from feed.store.read.team import EVERYONES, Whose

NOTICES_EVERY = 1.0  # seconds
BOARD_EVERY = 60.0  # sessions also leave the board as they age, with no write

_T = TypeVar("_T")


class Watch(NamedTuple):
    """Says what a viewer has in front of them. Viewers with equal watches share a frame."""

    session_id: int | None  # None for the feed of all current sessions
    since: int | None  # the revision that the page shows; None for whichever is the latest
    is_in_step: bool = False  # it was sent the previous tick
    whose: Whose = EVERYONES

    def shows(self, session: Session) -> bool:
        if self.session_id is None:
            return updates.is_current(session) and self.whose.includes(session)
        return session.pk == self.session_id


class Frames(NamedTuple):
    revision: int
    html: dict[Watch, str]  # without the watches for which nothing has changed


@dataclass
class _Tick:
    """Renders the parts of one tick, each when it is first wanted."""

    revision: int
    changed: list[Session]
    summed_up: list[Session]
    lines: dict[Whose, str]
    notices: str
    has_new_history: bool
    sends_all: bool
    _rendered: dict[object, Any] = field(default_factory=dict)

    def frame(self, watch: Watch) -> str:
        """Renders the frame for a watch. It is empty if nothing has changed."""
        since = self.revision if watch.since is None else watch.since
        if not (parts := list(filter(None, self._parts_for(watch, since)))):
            return ""
        return render("feed/_frame.html", parts=parts, watch=watch, since=since, revision=self.revision)

    def _parts_for(self, watch: Watch, since: int) -> list[str]:
        if since > self.revision:  # the page came from another database
            return [*self._whole_board(watch.whose), _reload("pane")]
        if watch.is_in_step and not self.sends_all:
            return self._news(watch, since)
        return [*self._whole_board(watch.whose), *self._catching_up(watch, since)]

    def _news(self, watch: Watch, since: int) -> list[str]:
        summed_up, changed = (list(filter(watch.shows, each)) for each in (self.summed_up, self.changed))
        summaries = map(self._block if watch.session_id is None else self._header, summed_up)
        idle = self._idle(watch.whose) if self.has_new_history else ""
        return [self.notices, idle, self.lines[watch.whose], *summaries, *self._entries(changed, since)]

    def _catching_up(self, watch: Watch, since: int) -> list[str]:
        if watch.session_id is None:
            current = self._once(("current", watch.whose), lambda: updates.current_sessions(watch.whose))
            return [self._overview(current, watch.whose), *self._entries(current, since)]
        session = lookups.session_by_row(watch.session_id)
        if session is None:
            return [_reload("pane")]
        return [self._header(session), *self._entries([session], since)]

    def _whole_board(self, whose: Whose) -> list[str]:
        return [
            self._once("notices", _notices),
            self._once(("board", whose), lambda: render("board/_board.html", board=board.whole(whose))),
        ]

    def _overview(self, current: list[Session], whose: Whose) -> str:
        blocks = ((session, Lane(session.pk)) for session in current)
        return self._once(
            ("overview", whose),
            lambda: render("feed/_overview.html", overview=live_page.overview(blocks, whose)),
        )

    def _idle(self, whose: Whose) -> str:
        return self._once(
            ("idle", whose), lambda: render("feed/_idle.html", latest=live_page.latest_sessions(whose))
        )

    def _block(self, session: Session) -> str:
        return self._once(
            ("block", session.pk),
            lambda: render("feed/_session_block.html", session=session, lane=Lane(session.pk)),
        )

    def _header(self, session: Session) -> str:
        return self._once(
            ("header", session.pk),
            lambda: render("board/_header.html", session=session, header=header_of(session)),
        )

    def _entries(self, sessions: Iterable[Session], since: int) -> list[str]:
        changed = {("entries", each.pk, since): each for each in sessions if each.revision > since}
        unrendered = {key: session for key, session in changed.items() if key not in self._rendered}
        found = updates.of_sessions(list(unrendered.values()), since)
        for key, session in unrendered.items():
            if found[session.pk].too_many:
                self._rendered[key] = _reload(session.pk)
            else:
                entries = found[session.pk].entries
                self._rendered[key] = render("feed/_entries.html", session=session, entries=entries)
        return [self._rendered[key] for key in changed]

    def _once(self, key: object, make: Callable[[], _T]) -> _T:
        if key not in self._rendered:
            self._rendered[key] = make()
        return cast(_T, self._rendered[key])


class Composer:
    """Follows the store from tick to tick. It belongs to one thread."""

    def __init__(self) -> None:
        self._revision: int | None = None
        self._summaries: Summaries | None = None
        self._notices = ""
        self._has_new_history = False
        self._notices_pacer = Pacer(NOTICES_EVERY)
        self._board_pacer = Pacer(BOARD_EVERY)

    def compose(self, watches: Collection[Watch]) -> Frames:
        revision = updates.revision()
        since = revision if self._revision is None else self._revision
        changed = updates.changed_sessions(since) if revision > since else []
        sends_all = self._board_pacer.take_turn() or (revision > since and updates.any_removed(since))
        if sends_all or self._summaries is None:
            self._summaries = Summaries()
        summaries = self._summaries
        summed_up = summaries.take_due([] if sends_all else changed)
        with summaries.pacer.resting_after():
            rows = board.rows_of(summed_up, summaries.conflicts)
            lines = {whose: _lines(rows, whose) for whose in {watch.whose for watch in watches}}
        notices, has_new_history = self._new_notices(changed)
        tick = _Tick(revision, changed, summed_up, lines, notices, has_new_history, sends_all)
        frames = Frames(revision, {watch: html for watch in watches if (html := tick.frame(watch))})
        self._revision = revision
        return frames

    def _new_notices(self, changed: Iterable[Session]) -> tuple[str, bool]:
        """Returns the banners if they changed, and whether history has added to the past sessions."""
        self._has_new_history |= not all(map(updates.is_current, changed))
        if not self._notices_pacer.take_turn():
            return "", False
        previous, self._notices = self._notices, _notices()
        has_new_history, self._has_new_history = self._has_new_history, False
        return "" if self._notices == previous else self._notices, has_new_history


def _lines(rows: list[board.BoardRow], whose: Whose) -> str:
    return render("board/_rows.html", rows=[row for row in rows if whose.includes(row.line.session)])


def _notices() -> str:
    return render("feed/_notices.html", notices=live_page.notices())


def _reload(what: str | int) -> str:
    return render("feed/_reload.html", what=what)
