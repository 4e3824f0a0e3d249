"""Prepares the card that shows exactly what a session waits for."""

import json
from dataclasses import dataclass, field, replace

from feed.clients import registry
from feed.clients.answering import PromptQuestion
from feed.domain import tools
from feed.domain.attention import wait_heading
from feed.domain.commands import display
from feed.domain.commands.risks import RiskReason
from feed.domain.edits import FileEdit
from feed.domain.invisible import revealed, revealed_in
from feed.domain.redaction import REDACTED
from feed.domain.state import WaitKind
from feed.rendering import markdown
from feed.rendering.call_body import Field
from feed.store.models import Session
from feed.store.read import waits
from feed.store.read.waits import Asked

_CONSEQUENCES = {
    RiskReason.FORCE_PUSH: "Force push: can discard other people's commits.",
    RiskReason.HARD_RESET: "Hard reset: discards uncommitted changes.",
    RiskReason.CLEAN: "Deletes untracked files, which git cannot bring back.",
    RiskReason.DISCARD: "Discards uncommitted changes.",
    RiskReason.BRANCH_DELETE: "Deletes a branch, merged or not.",
    RiskReason.STASH_DROP: "Drops stashed changes.",
    RiskReason.NO_VERIFY: "Skips git's hooks.",
    RiskReason.RECURSIVE_DELETE: "Recursive delete: removes a whole folder.",
    RiskReason.DROP: "DROP or TRUNCATE: deletes data from a database.",
    RiskReason.PIPED_DOWNLOAD: "Runs a download that nobody has read.",
}
_LINES_IN_VIEW = 6


@dataclass(frozen=True)
class Card:
    heading: str
    text: str = ""  # where the call is not known
    folder: str = ""
    length: int = 0  # in lines, if some may be scrolled out of view
    command: list[display.Part] = field(default_factory=list)
    diffs: list[tuple[str, FileEdit]] = field(default_factory=list)
    plan: str = ""
    questions: list[PromptQuestion] = field(default_factory=list)
    fields: list[Field] = field(default_factory=list)  # all the rest of the input
    risks: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def card_of(session: Session) -> Card | None:
    if not session.wait_kind:
        return None
    heading = revealed(wait_heading(WaitKind(session.wait_kind), session.wait_tool))
    asked = waits.of_sessions([session]).get(session.pk)
    if asked is None:
        return Card(heading, text=revealed(session.wait_text))
    use = replace(asked.use, input=revealed_in(asked.use.input))
    questions = _questions(session, use)
    # A shell command can hold more than the patch that was read from it, so it is shown as it is.
    edits = [] if use.command else use.edits
    rest = {} if questions else use.other_fields
    length = use.command.count("\n") + 1 if use.command else sum(len(edit.lines) for edit in edits)
    return Card(
        heading,
        folder=revealed(asked.folder),
        length=length if length > _LINES_IN_VIEW else 0,
        command=display.whole(asked.use.command, asked.risks),
        diffs=[(tools.relative(edit.path, asked.folder), edit) for edit in edits],
        plan=markdown.to_html(use.plan),
        questions=questions,
        fields=[Field(name, _as_text(value)) for name, value in rest.items()],
        risks=list(dict.fromkeys(_CONSEQUENCES[risk.reason] for risk in asked.risks)),
        notes=_notes(asked, use),
    )


def _questions(session: Session, use: tools.ToolUse) -> list[PromptQuestion]:
    client = registry.BY_ID.get(session.source)
    return client.answering.questions(use.name, use.input) if client and client.answering else []


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, indent=2, ensure_ascii=False)


def _notes(asked: Asked, shown: tools.ToolUse) -> list[str]:
    """Says how what is shown differs from what was asked."""
    stored = _as_text(asked.use.input)
    notes = {
        "Invisible characters are shown by their codes.": shown.input != asked.use.input,
        f"A part was redacted: {REDACTED} stands for what looked like a secret.": REDACTED in stored,
        "A part was cut for storage. Its terminal shows all of it.": " cut …]" in stored,
    }
    return [note for note, applies in notes.items() if applies]
