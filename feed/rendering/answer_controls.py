"""Prepares the controls that answer a session's prompt."""

from typing import NamedTuple

from feed.clients import registry
from feed.clients.answering import PromptQuestion
from feed.domain.tools import ToolKind
from feed.store.models import Session
from feed.store.read import prompts


class Controls(NamedTuple):
    id: str
    kind: ToolKind  # the prompt's own, since it may arrive before the call that sets the session's state
    is_cut: bool
    questions: list[PromptQuestion]


def answer_controls(session: Session) -> Controls | None:
    client = registry.BY_ID.get(session.source)
    if not (client and client.answering and (held := prompts.of_sessions([session]).get(session.pk))):
        return None
    kind = registry.tool_use(session.source, held.tool_name, held.input).kind
    return Controls(held.id, kind, held.is_cut, client.answering.questions(held.tool_name, held.input))
