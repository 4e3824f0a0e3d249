"""When a hook may wait on one of Claude Code's prompts, and what it prints to answer."""

from collections.abc import Iterable

from feed.clients import answering
from feed.clients.answering import Answering, HookCall, PromptAnswer, PromptQuestion
from feed.clients.base import BadRecord, Record, mapping, records, string

_ATTENDED = "CLAUDE_CODE_SESSION_ATTENDED"
_ENTRYPOINT = "CLAUDE_CODE_ENTRYPOINT"


def _hides_dialog(call: HookCall) -> bool:
    """Presumes so, but for the main agent in a terminal. A background subagent shows no dialog."""
    return bool(call.payload.get("agent_id")) or call.environ.get(_ENTRYPOINT, "cli") != "cli"


def _asks_person(call: HookCall, log: Iterable[bytes]) -> bool:
    return call.environ.get(_ATTENDED) == "1" and call.payload.get("permission_mode") != "dontAsk"


def _questions(tool_name: str, tool_input: Record) -> list[PromptQuestion]:
    if tool_name != "AskUserQuestion":
        return []
    return [
        PromptQuestion(
            text=string(asked, "question"),
            options=[(string(one, "label"), string(one, "description")) for one in records(asked, "options")],
            takes_several=asked.get("multiSelect") is True,
        )
        for asked in records(tool_input, "questions")
    ]


def _decision(payload: Record, answer: PromptAnswer) -> Record:
    tool_name, tool_input = string(payload, "tool_name"), mapping(payload, "tool_input")
    if answer.allows and (questions := _questions(tool_name, tool_input)):
        if answer.choices.keys() != {question.text for question in questions}:
            raise BadRecord("answers must have one entry for each question, under the question's text")
        return answering.decision(answer, updatedInput={**tool_input, "answers": answer.choices})
    if tool_name == "ExitPlanMode":  # a bare allow leaves its dialog open
        return answering.decision(answer, updatedInput=tool_input)
    return answering.decision(answer)


ANSWERING = Answering(_hides_dialog, _asks_person, _decision, _questions, variables=(_ATTENDED, _ENTRYPOINT))
