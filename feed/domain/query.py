"""The search language. Every text is a query: what is not a filter is looked for."""

import re
from dataclasses import dataclass, field
from datetime import UTC, datetime, time, timedelta, tzinfo

from feed.domain import clock, words
from feed.domain.events import Status

MOST_TERMS = 32
MOST_WORDS = 64  # in one phrase
SHORTEST_PREFIX = 2

_TERM = re.compile(
    r"""(?:(?P<name>tool|status|project|source|session|file|after|before):)?
        (?:["“](?P<quoted>[^"“”]*)(?P<closed>["”])?|(?P<bare>\S*))""",
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_AGO = re.compile(r"([0-9]{1,5})([mhdw])")
_UNITS = {"m": clock.MINUTE, "h": clock.HOUR, "d": clock.DAY, "w": 7 * clock.DAY}
_DAYS_AGO = {"today": 0, "yesterday": 1}
_STATUSES = {status.value: status for status in Status} | {
    "failed": Status.FAILURE,
    "error": Status.FAILURE,
    "running": Status.IN_PROGRESS,
}


@dataclass(frozen=True, slots=True)
class Phrase:
    """Words that must follow each other, whatever punctuation stands between them."""

    words: tuple[str, ...]
    prefix: bool = False  # the last word may go on


@dataclass(slots=True)
class Query:
    """All the phrases must match, and one value of each filter."""

    phrases: list[Phrase] = field(default_factory=list)
    files: list[Phrase] = field(default_factory=list)
    tools: list[str] = field(default_factory=list)
    statuses: list[Status] = field(default_factory=list)
    projects: list[str] = field(default_factory=list)
    sources: list[str] = field(default_factory=list)
    sessions: list[str] = field(default_factory=list)
    after: int | None = None
    before: int | None = None
    # Why a filter was taken as text.
    hints: list[str] = field(default_factory=list, compare=False)
    # Something was typed, but it holds no word and no filter.
    wordless: bool = False


def parse(text: str, zone: tzinfo = UTC, *, typing: bool = False) -> Query:
    """With `typing`, a word at the very end may be unfinished. Dates are days in `zone`."""
    text = re.sub(r"\s", " ", _UNSTORABLE.sub(" ", text))
    query = Query()
    terms = [term for term in _TERM.finditer(text) if term[0]]
    for term in terms[:MOST_TERMS]:
        value = term["bare"] or term["quoted"] or ""
        unfinished = typing and term.end() == len(text) and not term["closed"] and value[-1:].isalnum()
        prefix = unfinished or (term["bare"] or "").endswith("*")
        if not term["name"]:
            query.phrases += _phrase(value, prefix)
        elif value and (hint := _add_filter(query, term["name"].lower(), value, prefix, zone)):
            query.hints.append(hint)
            query.phrases += _phrase(term[0], prefix)
    query.wordless = bool(terms) and query == Query()
    return query


def _phrase(text: str, prefix: bool) -> list[Phrase]:
    found = tuple(words.split(text)[:MOST_WORDS])
    # One letter begins too many words to be of use, or quick.
    return [Phrase(found, prefix and len(found[-1]) >= SHORTEST_PREFIX)] if found else []


def _add_filter(query: Query, name: str, value: str, prefix: bool, zone: tzinfo) -> str:
    """Returns what is wrong with the value, if anything."""
    if name == "file":
        query.files += _phrase(value, prefix)
    elif name == "status":
        if value.lower() not in _STATUSES:
            return f"status: takes one of {', '.join(Status)}."
        query.statuses.append(_STATUSES[value.lower()])
    elif name in ("after", "before"):
        if (at := _moment(value, zone)) is None:
            return f"{name}: takes a date such as 2026-01-31, today, yesterday, or an age such as 2h or 7d."
        setattr(query, name, at)
    else:
        getattr(query, f"{name}s").append(value)
    return ""


def _moment(value: str, zone: tzinfo) -> int | None:
    if ago := _AGO.fullmatch(value.lower()):
        return clock.now() - int(ago[1]) * _UNITS[ago[2]]
    if value.lower() in _DAYS_AGO:
        day = datetime.now(zone).date() - timedelta(days=_DAYS_AGO[value.lower()])
        return clock.from_datetime(datetime.combine(day, time(), zone))
    try:
        moment = datetime.fromisoformat(value)
    except ValueError:
        return None
    return clock.from_datetime(moment if moment.tzinfo else moment.replace(tzinfo=zone))
