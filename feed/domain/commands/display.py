"""Shows a command that waits for approval: whole, or on one line that keeps its meaning."""

import re
from collections.abc import Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple

from feed.domain.commands.risks import Risk
from feed.domain.invisible import revealed
from feed.domain.text import split_at

_LONGEST = 240  # of a risky step, or of a command that has none
_LONGEST_BESIDE_A_RISK = 80
_MOST_RISKY_STEPS = 3
_OPERATOR_AT_END = re.compile(r"(?:&&|\|\||[|;&↵`]|\$\() *$")


class PartRole(StrEnum):
    PLAIN = "plain"
    RISKY = "risky"
    JOINT = "joint"  # says how a risky step is reached, so a narrow line keeps it


class Part(NamedTuple):
    text: str
    role: PartRole = PartRole.PLAIN


def whole(command: str, risks: Sequence[Risk]) -> list[Part]:
    """Splits a command at its risky steps, and leaves nothing out."""
    pieces = split_at(command, ((risk.start, risk.end) for risk in risks))
    return [Part(revealed(text), PartRole.RISKY if is_risky else PartRole.PLAIN) for text, is_risky in pieces]


def on_one_line(command: str, risks: Sequence[Risk] = ()) -> list[Part]:
    """Marks each line break with ↵ and each omission with …, and keeps the risky steps."""
    # One step of each kind goes before a second of any.
    firsts = {risk.reason: risk for risk in reversed(risks)}.values()
    kept = list(dict.fromkeys([*firsts, *risks]))[: max(_MOST_RISKY_STEPS, len(firsts))]
    parts = [piece for part in whole(command, kept) for piece in _flattened(part, bool(risks))]
    if left_out := len(set(risks)) - len(kept):
        parts.append(Part(f" (and {left_out} more risky)", PartRole.JOINT))
    return [part for part in parts if part.text]


def _flattened(part: Part, has_risks: bool) -> Iterator[Part]:
    text = re.sub(r"\n\s*", " ↵ ", part.text)
    if part.role is PartRole.RISKY or not has_risks:
        yield Part(_without_the_middle(text, _LONGEST), part.role)
    else:
        operator = _OPERATOR_AT_END.search(text, max(0, len(text) - _LONGEST_BESIDE_A_RISK))
        end = operator.start() if operator else len(text)
        # The last line break stays too, or a comment before it would seem to swallow the step.
        earlier, line_break, last = text[:end].rpartition(" ↵ ")
        yield Part(_without_the_middle(earlier, _LONGEST_BESIDE_A_RISK))
        yield Part(line_break, PartRole.JOINT)
        yield Part(_without_the_middle(last, _LONGEST_BESIDE_A_RISK))
        yield Part(text[end:], PartRole.JOINT)


def _without_the_middle(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[: limit * 2 // 3]} … {text[-(limit // 4) :]}"
