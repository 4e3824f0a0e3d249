"""What the model reads of the store: small, flat, and with a link wherever there is something to cite."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import tzinfo
from typing import Any

from feed.domain import clock
from feed.domain.events import Status
from feed.domain.excerpts import excerpt, opening
from feed.domain.items import ItemKind
from feed.domain.query import Phrase
from feed.domain.text import cut, one_line
from feed.rendering import wording
from feed.store.models import Item, Session
from feed.store.read import findings, lookups
from feed.store.read.board import BoardGroup, BoardLine
from feed.store.read.overview import Listed
from feed.store.read.usage import Period, Totals, total
from feed.store.write import bodies
from feed.templatetags.formats import call_url, duration, money, session_url
from observatory.ask.registry import Json

LARGEST_RESULT = 4_000  # characters of JSON, so that a whole chain fits a small model's context
_NAME = 80
_LINE = 160
_TEXT = 500
_OUTPUT = 2_000
_CALLS_LISTED = 4


def matches(items: Sequence[Item], phrases: Sequence[Phrase], zone: tzinfo) -> list[Json]:
    texts = bodies.read((item.session_id, item.output) for item in items)

    def match(item: Item) -> Json:
        text = texts.get((item.session_id, item.output), "")
        pieces = excerpt(text, phrases) or ([] if item.kind == ItemKind.CALL else opening(text))
        shown = "".join(piece.text for piece in pieces)
        return _present(**_item(item.session, item, zone), **_names(item.session), text=shown)

    return [match(item) for item in items]


def call(owner: Session, item: Item, zone: tzinfo) -> Json:
    return _present(
        **_item(owner, item, zone),
        **_names(owner),
        session_link=session_url(owner.key),
        took=duration(item.duration_ms),
        input=cut(_body(item, item.input), _TEXT),
        output=cut(_body(item, item.output), _OUTPUT),
    )


def session(row: Session, zone: tzinfo) -> Json:
    def last_text(kind: ItemKind) -> str:
        return "".join(cut(_body(item, item.output), _TEXT) for item in lookups.latest(row, kind, 1))

    failures = lookups.latest(row, ItemKind.CALL, _CALLS_LISTED, Status.FAILURE) if row.failure_count else []
    last_calls = [item for item in lookups.latest(row, ItemKind.CALL, _CALLS_LISTED) if item not in failures]
    return _present(
        link=session_url(row.key),
        **_names(row),
        branch=one_line(row.branch, _NAME),
        machine=one_line(row.machine, _NAME),
        client=one_line(wording.client(row), _NAME),
        state=row.state,
        waits_for=one_line(row.wait_text, _LINE),
        started=_time(row.started_at, zone),
        last_active=_time(row.last_event_at, zone),
        calls=row.call_count,
        failures=row.failure_count,
        files_changed=row.files_changed,
        tests=wording.test_outcome(row).text,
        cost=wording.cost(row).text,
        findings=[one_line(found.message, _LINE) for found in findings.for_sessions([row])[row.pk]],
        last_prompt=last_text(ItemKind.PROMPT),
        last_message=last_text(ItemKind.MESSAGE),
        last_api_error=last_text(ItemKind.TURN_ERROR),
        last_failures=[_item(row, item, zone) for item in failures],
        last_calls=[_item(row, item, zone) for item in last_calls],
    )


def lists(found: Mapping[str, Listed]) -> Json:
    data: Json = {"counts": {name: listed.total for name, listed in found.items()}}
    if any(listed.total for listed in found.values()):
        data["hint"] = "A list may be shorter than its count. For more of one, give its name as `list`."
    return data | {name: [_line(line) for line in listed.lines] for name, listed in found.items()}


def one_list(name: str, listed: Listed, skipped: int) -> Json:
    hint = "There are {} more. For them, give `skip` as {}."
    lines = [_line(line) for line in listed.lines]
    # With room for the longest hint.
    data = bounded({"count": listed.total, "hint": hint.format(listed.total, listed.total), name: lines})
    seen = skipped + len(data[name])
    data["hint"] = hint.format(listed.total - seen, seen) if seen < listed.total else "These are the last."
    return data


def _line(line: BoardLine) -> Json:
    why = "; ".join(reason.text for reason in line.reasons)
    doing = line.chain if line.group == BoardGroup.WORKING else wording.test_outcome(line.session).text
    status = why or ", ".join(filter(None, [line.session.state, doing]))
    return _present(
        link=session_url(line.session.key), **_names(line.session), status=one_line(status, _LINE)
    )


def usage(
    period: Period,
    used: Mapping[tuple[str, str], Totals],
    costliest: Sequence[tuple[Session, Totals]],
    most: int,
) -> Json:
    def ranked(name: str, place_in_key: int) -> list[Json]:
        parts = defaultdict(list)
        for key, totals in used.items():
            parts[key[place_in_key]].append(totals)
        sums = sorted(((total(group), value) for value, group in parts.items()), key=_costliest_first)
        return [
            {name: one_line(value, _NAME) or "unknown", **_spent(totals)} for totals, value in sums[:most]
        ]

    return {
        "usage": {"from": str(period.first), "to": str(period.last), **_spent(total(used.values()))},
        "by_project": ranked("project", 0),
        "by_model": ranked("model", 1),
        "costliest_sessions": [
            {"link": session_url(row.key), **_names(row), **_spent(totals)}
            for row, totals in costliest[: most // 2]
        ],
    }


def people(used: Mapping[str, Totals]) -> Json:
    ranked = sorted(((totals, person) for person, totals in used.items()), key=_costliest_first)
    return _present(
        by_person=[{"person": one_line(name, _NAME), **_spent(totals)} for totals, name in ranked]
    )


def bounded(data: Json) -> Json:
    """Takes from whichever list or text is largest, until the whole fits."""
    while _size(data) > LARGEST_RESULT:
        name = max(_reducible(data), key=lambda name: _size(data[name]))
        value = data[name]
        data = {**data, name: value[:-1] if isinstance(value, list) else cut(value, len(value) * 3 // 4)}
        data["shortened"] = True
    return data


def _reducible(data: Json) -> Iterator[str]:
    for name, value in data.items():
        if (isinstance(value, list) and value) or (isinstance(value, str) and len(value) > _NAME):
            yield name


def _size(value: Any) -> int:
    return len(json.dumps(value, ensure_ascii=False, separators=(",", ":")))


def _item(owner: Session, item: Item, zone: tzinfo) -> Json:
    if item.kind != ItemKind.CALL:
        return {"link": session_url(owner.key), "time": _time(item.at, zone), "kind": item.kind}
    return _present(
        link=call_url(owner.key, item.client_id),
        time=_time(item.at, zone),
        call=one_line(f"{item.tool_name} {item.argument}", _LINE),
        status=item.status,
        error=one_line(item.error_line, _LINE) if item.status != Status.SUCCESS else "",
    )


def _names(row: Session) -> Json:
    names = {"session": wording.title(row), "project": row.project, "person": row.person}
    return _present(**{field: one_line(name, _NAME) for field, name in names.items()})


def _spent(totals: Totals) -> Json:
    cost = money(totals.cost)
    if totals.unpriced:
        cost = f"at least {cost}" if totals.priced else "unknown"
    return {"tokens": totals.tokens, "cost": cost}


def _costliest_first(entry: tuple[Totals, str]) -> tuple[int, int]:
    return -entry[0].cost, -entry[0].tokens


def _body(item: Item, digest: int | None) -> str:
    return bodies.read([(item.session_id, digest)]).get((item.session_id, digest), "")


def _time(at: int, zone: tzinfo) -> str:
    return f"{clock.to_datetime(at).astimezone(zone):%Y-%m-%d %H:%M}"


def _present(**fields: Any) -> Json:
    return {name: value for name, value in fields.items() if value not in ("", [])}
