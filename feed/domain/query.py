"""The search language. Every text is a query: what is not a filter is looked for."""

import re
from dataclasses import dataclass, field
from datetime import UTC, datetime, time, timedelta, tzinfo
from enum import StrEnum
from typing import TypeVar

from feed.domain import clock, words
from feed.domain.events import Status

MOST_TERMS = 32
MOST_WORDS = 64  # in one phrase
SHORTEST_PREFIX = 2
_SHORTEST_STEM = 4

_TERM = re.compile(
    r"""(?:(?P<minus>-)?
           (?P<name>in|tool|status|file|project|source|session|person|machine|after|before):
           (?!//)  # file:///srv/app.js is an address
        )?
        (?:["“](?P<quoted>[^"“”]*)(?P<closed>["”])?|(?P<bare>\S*))""",
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_AGO = re.compile(r"([0-9]{1,5})([mhdw])")
_UNITS = {"m": clock.MINUTE, "h": clock.HOUR, "d": clock.DAY, "w": 7 * clock.DAY}
_DAYS_AGO = {"today": 0, "yesterday": 1}
_STATUS_SYNONYMS = {"failed": Status.FAILURE, "error": Status.FAILURE, "running": Status.IN_PROGRESS}

_Choice = TypeVar("_Choice", bound=StrEnum)


class MatchPlace(StrEnum):
    """Where in a session a match is, best first."""

    TITLE = "title"
    PROMPT = "prompt"
    REPLY = "reply"
    CALL = "call"


@dataclass(frozen=True, slots=True)
class Phrase:
    """Words that must follow each other, whatever punctuation stands between them."""

    words: tuple[str, ...]
    prefix: bool = False  # the last word may go on


@dataclass(frozen=True, slots=True)
class File:
    path: Phrase
    name: str  # the whole name that the path must end in; empty where any part of a name will do


@dataclass(slots=True)
class Filters:
    """The values of each filter, under the name that is typed before the colon."""

    place: list[MatchPlace] = field(default_factory=list)  # typed as `in:`
    tool: list[str] = field(default_factory=list)
    status: list[Status] = field(default_factory=list)
    file: list[File] = field(default_factory=list)
    project: list[str] = field(default_factory=list)
    source: list[str] = field(default_factory=list)
    session: list[str] = field(default_factory=list)
    person: list[str] = field(default_factory=list)
    machine: list[str] = field(default_factory=list)


@dataclass(slots=True)
class Query:
    """A match has all the phrases, one value of each wanted filter, and no excluded value."""

    phrases: list[Phrase] = field(default_factory=list)
    wanted: Filters = field(default_factory=Filters)
    excluded: Filters = field(default_factory=Filters)
    after: int | None = None
    before: int | None = None
    # `status:error` is as likely to be pasted from a log, so these words stand in for the status.
    status_phrases: list[Phrase] = field(default_factory=list)
    # The terms that were taken as filters, and why others were not.
    typed_filters: list[str] = field(default_factory=list, compare=False)
    hints: list[str] = field(default_factory=list, compare=False)
    # Something was typed, but it holds no word and no filter.
    wordless: bool = False

    @property
    def title_phrases(self) -> list[Phrase]:
        """Returns the phrases as a title must have them, where `conflict` finds "conflicts" too."""
        return [
            Phrase(phrase.words, phrase.prefix or len(phrase.words[-1]) >= _SHORTEST_STEM)
            for phrase in self.phrases
        ]

    @property
    def marked(self) -> list[Phrase]:
        """Lists the words to mark in a match."""
        return [*self.phrases, *self.status_phrases, *(file.path for file in self.wanted.file)]


class _BadValue(ValueError):
    pass


def parse(text: str, zone: tzinfo = UTC, *, typing: bool = False, filters: bool = True) -> Query:
    """Reads a query, whose dates are days in `zone`.

    With `typing`, a word at the very end may be unfinished. Without `filters`, every term is words.
    """
    text = re.sub(r"\s", " ", _UNSTORABLE.sub(" ", text))
    query = Query()
    terms = [term for term in _TERM.finditer(text) if term[0]]
    for term in terms[:MOST_TERMS]:
        value = term["bare"] or term["quoted"] or ""
        unfinished = typing and term.end() == len(text) and not term["closed"] and value[-1:].isalnum()
        prefix = unfinished or (term["bare"] or "").endswith("*")
        if not (term["name"] and filters):
            query.phrases += _phrase(term[0], prefix)
        elif value:
            try:
                _add_filter(query, term["name"].lower(), value, bool(term["minus"]), zone)
                query.typed_filters.append(term[0])
            except _BadValue as error:
                query.hints.append(str(error))
                query.phrases += _phrase(term[0], prefix)
    query.wordless = bool(terms) and query == Query()
    return query


def _phrase(text: str, prefix: bool = False) -> list[Phrase]:
    found = tuple(words.split(text)[:MOST_WORDS])
    # One letter begins too many words to be of use, or quick.
    return [Phrase(found, prefix and len(found[-1]) >= SHORTEST_PREFIX)] if found else []


def _add_filter(query: Query, name: str, value: str, is_excluded: bool, zone: tzinfo) -> None:
    filters = query.excluded if is_excluded else query.wanted
    match name:
        case "in":
            filters.place.append(_choice(name, value, MatchPlace))
        case "status" if value.lower() in _STATUS_SYNONYMS:
            filters.status.append(_STATUS_SYNONYMS[value.lower()])
            query.status_phrases += [] if is_excluded else _phrase(f"status {value}")
        case "status":
            filters.status.append(_choice(name, value, Status))
        case "file":
            filters.file += _file(value)
        case "after" | "before" if (name == "after") != is_excluded:
            query.after = _moment(name, value, zone)
        case "after" | "before":
            query.before = _moment(name, value, zone)
        case _:
            getattr(filters, name).append(value)


def _choice(name: str, value: str, choices: type[_Choice]) -> _Choice:
    try:
        return choices(value.lower())
    except ValueError:
        raise _BadValue(f"{name}: takes one of {', '.join(choices)}.") from None


def _file(value: str) -> list[File]:
    last_part = re.split(r"[/\\]", value)[-1]
    name = last_part if words.file_names(last_part) == [last_part] else ""
    return [File(path, name) for path in _phrase(value, value.endswith("*"))]


def _moment(name: str, value: str, zone: tzinfo) -> int:
    if ago := _AGO.fullmatch(value.lower()):
        return clock.now() - int(ago[1]) * _UNITS[ago[2]]
    if value.lower() in _DAYS_AGO:
        day = datetime.now(zone).date() - timedelta(days=_DAYS_AGO[value.lower()])
        return clock.from_datetime(datetime.combine(day, time(), zone))
    try:
        moment = datetime.fromisoformat(value)
    except ValueError:
        forms = "a date such as 2026-01-31, today, yesterday, or an age such as 2h or 7d"
        raise _BadValue(f"{name}: takes {forms}.") from None
    return clock.from_datetime(moment if moment.tzinfo else moment.replace(tzinfo=zone))
