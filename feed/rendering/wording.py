"""Puts a session's figures into words, for the board and the header."""

import re
import shlex
from typing import NamedTuple

from feed.clients.registry import BY_ID, LABELS
from feed.domain import clock
from feed.domain.state import State, has_expired
from feed.domain.test_runs import TestResult
from feed.domain.text import counted
from feed.domain.verdict import Verdict
from feed.store.models import Session
from feed.store.read.usage import Totals
from feed.templatetags.formats import money, tokens

STATE_LABELS: dict[str, str] = {
    State.NEEDS_YOU: "needs you",
    State.WORKING: "working",
    State.STALLED: "stalled",
    State.IDLE: "idle",
    State.FINISHED: "finished",
    State.ENDED: "ended",
}

# Recorded text goes to a terminal here. Quoting would not stop an id from being read as an option.
_PLAIN_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]*")


class Cost(NamedTuple):
    text: str
    note: str


class TonedText(NamedTuple):
    text: str
    tone: str  # a class in base.css


def state(session: Session) -> str:
    is_dismissed = session.wait_kind and session.state == State.STALLED
    return "still waiting" if is_dismissed else STATE_LABELS[session.state]


def title(session: Session) -> str:
    return session.title or f"Session {session.key[:8]}"


def place(session: Session) -> str:
    return " · ".join(filter(None, [session.project, session.branch, session.person, session.machine]))


def client(session: Session) -> str:
    return LABELS.get(session.source, session.source)


def cost(session: Session) -> Cost:
    unpriced = session.unpriced_responses
    if not unpriced:
        priced = session.priced_responses
        return Cost(money(session.cost), "An estimate at API prices") if priced else Cost("", "")
    if not session.priced_responses:
        return Cost("unpriced", f"{tokens(session.total_tokens)} tokens. Usage says how to add a price.")
    note = f"An estimate at API prices, plus {counted(unpriced, 'unpriced response')}"
    return Cost(f"{money(session.cost)}+", note)


def total_cost(totals: Totals) -> str:
    if not totals.priced:
        return "unpriced" if totals.unpriced else "none"
    return money(totals.cost) + "+" * bool(totals.unpriced)


def files(session: Session) -> str:
    if session.files_changed:
        return counted(session.files_changed, "file")
    return "files changed" if session.writing_calls else "no edits seen"


def test_outcome(session: Session) -> TonedText:
    if session.verdict is Verdict.NONE and not (session.writing_calls or session.files_changed):
        return TonedText("", "")
    return verdict(session.verdict, session.test_result, session.test_partial)


def verdict(judged: Verdict, result: str, is_partial: bool) -> TonedText:
    """Words a verdict, given the `result` of the run that decides it."""
    match judged:
        case Verdict.PASS:
            return TonedText("some tests pass", "") if is_partial else TonedText("tests pass", "good")
        case Verdict.FAIL:
            return TonedText("tests fail", "bad")
        case Verdict.STALE if result == TestResult.FAILED:
            return TonedText("edited after failing tests", "warn")
        case Verdict.STALE:
            return TonedText("edited after tests", "warn")
        case Verdict.UNKNOWN:
            return TonedText("test result unknown", "")
    return TonedText("no tests seen", "")


def _has_gone(session: Session) -> bool:
    """Says whether its client has gone, since resuming beside it would fork. One not seen is given a day."""
    is_over = session.state == State.ENDED or has_expired(session.last_event_at, clock.now())
    return is_over and not session.pid


def resume_command(session: Session) -> str:
    """Writes the command that resumes a session. Empty if the client has none, or the id is not safe."""
    resume = BY_ID[session.source].resume if session.source in BY_ID else ""
    if not resume or not _PLAIN_ID.fullmatch(session.key) or not _has_gone(session):
        return ""
    command = resume.format(id=session.key)
    # A terminal acts on control characters, and fish on backslashes, even between quotes.
    if session.cwd.startswith("/") and session.cwd.isprintable() and "\\" not in session.cwd:
        return f"cd {shlex.quote(session.cwd)} && {command}"
    return command
