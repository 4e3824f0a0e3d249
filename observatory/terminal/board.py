"""Prints the board for `observatory status`."""

from contextlib import closing, suppress

import click
from rich.text import Text

from feed.domain import clock
from feed.domain.state import State
from feed.rendering import board, wording
from feed.rendering.api_json import session_json
from feed.rendering.board import BoardRow
from feed.store.read import lookups
from feed.store.read.board import BoardGroup
from feed.store.write import writer
from feed.store.write.queue import StoreUnavailable, writes
from observatory.terminal import output

_MOST_FINISHED = 10
_TITLE_WIDTH = 36


def print_json() -> None:
    _apply_the_clock()
    lines = [row.line for group in board.whole()["groups"] for row in group["rows"]]
    sessions = session_json([line.session for line in lines])
    for session, line in zip(sessions, lines, strict=True):
        session["group"] = line.group
    output.print_json({"sessions": sessions})


def print_text() -> None:
    _apply_the_clock()
    whole, console = board.whole(), output.console()
    groups = [group for group in whole["groups"] if group["rows"]]
    if not groups:
        click.echo("No session was active in the last day.")
    left_out = whole["left_out"]
    for group in groups:
        rows = group["rows"]
        shown = rows[:_MOST_FINISHED] if group["name"] == BoardGroup.FINISHED else rows
        left_out += len(rows) - len(shown)
        console.print(f"{group['heading']} ({len(rows)})", style="bold")
        for row in shown:
            console.print(_summary(row), no_wrap=True, overflow="ellipsis")
            for reason in row.line.reasons:  # never cut, since a command's end can change its meaning
                console.print(f"{'':7}{output.printable(reason.text)}", style="yellow", soft_wrap=True)
    if left_out:
        console.print(f"{left_out:,} more: {output.site()}/sessions", style="dim")


def _apply_the_clock() -> None:
    """Stalls the silent sessions, as a server would have done if one were running."""
    deadline = lookups.next_deadline()
    if deadline is not None and deadline <= clock.now():
        with closing(writes), suppress(StoreUnavailable):
            writes.submit(writer.sweep).result()


def _summary(row: BoardRow) -> Text:
    session = row.line.session
    stalled = "stalled" if session.state == State.STALLED else ""
    facts = [session.project, stalled, *(mark.text for mark in row.marks), row.line.chain, session.person]
    title = Text(output.printable(wording.title(session)))
    title.truncate(_TITLE_WIDTH, overflow="ellipsis", pad=True)
    details = output.printable(" · ".join(filter(None, facts)))
    return Text.assemble(f"{row.sign} {clock.age(row.since):>3}  ", title, (f"  {details}", "dim"))
