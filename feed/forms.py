"""Reads the query parameters of the pages and the JSON API."""

import re
from contextlib import suppress
from datetime import date, datetime, timedelta
from typing import Any

from django import forms
from django.http import HttpRequest

from feed import zone
from feed.domain.state import State
from feed.domain.text import clean
from feed.store.read import catalogue
from feed.store.read.entries import LanePlace
from feed.store.read.team import Whose
from feed.store.read.usage import Period
from feed.store.search.conversations import Order

LARGEST_LIMIT = 1000
PERIODS = {"1": "Today", "7": "7 days", "30": "30 days", "90": "90 days", "365": "Year"}

_LONGEST_FILTER = 1000
_LONGEST_PERIOD = 732  # days
_YEARS = range(1970, 9999)


class BadQuery(ValueError):
    """Names the parameter that is wrong. Unless a view catches it, the reply is a 400 in plain text."""


class QueryForm(forms.Form):
    """Reads a request's query. A missing parameter, or an empty optional one, takes its field's `initial`."""

    problems: dict[str, str] = {}  # the one message for each field, whatever is wrong with it

    def __init__(self, request: HttpRequest) -> None:
        values = {}
        for name, field in self.base_fields.items():
            parameter = self.add_prefix(name)
            text = request.GET.get(parameter, field.initial)
            values[parameter] = text if text or field.required else field.initial
        super().__init__(values)
        self.request = request

    def add_prefix(self, field_name: str) -> str:
        """Maps the field `from_` to the parameter `from`, which is a keyword in Python."""
        return field_name.removesuffix("_")

    def read(self) -> dict[str, Any]:
        for name, messages in self.errors.items():
            raise BadQuery(self.problems.get(name, messages[0]))
        return self.cleaned_data


class TextParameter(forms.Field):
    """Takes any text as it is. Django's CharField would refuse a NUL."""

    def __init__(self) -> None:
        super().__init__(required=False, initial="")


class NameParameter(TextParameter):
    """Takes something to look up, without the NUL that PostgreSQL refuses."""

    def to_python(self, value: Any) -> str:
        return str(value).replace("\0", "")


class FilterParameter(TextParameter):
    def to_python(self, value: Any) -> str:
        return clean(value)[:_LONGEST_FILTER]


class NumberParameter(forms.IntegerField):
    """Takes plain digits, or no parameter at all."""

    def clean(self, value: Any) -> int | None:
        if value is None:
            return None
        if not re.fullmatch("[0-9]{1,9}", str(value)):
            raise forms.ValidationError("not a whole number")
        return int(super().clean(value))


class DayParameter(TextParameter):
    def to_python(self, value: Any) -> date | None:
        if not value:
            return None
        with suppress(ValueError):
            if (day := date.fromisoformat(value)).year in _YEARS:
                return day
        raise forms.ValidationError("not a date")


class PlaceParameter(forms.Field):
    def clean(self, value: Any) -> LanePlace | None:
        try:
            return None if value is None else LanePlace.parse(value)
        except ValueError:
            raise forms.ValidationError("not a place") from None


class ListForm(QueryForm):
    limit = NumberParameter(required=False, initial=100, min_value=1, max_value=LARGEST_LIMIT)
    cursor = forms.RegexField(r"\A-?[0-9]{1,18}_[0-9]{1,18}\Z", required=False, strip=False)

    problems = {
        "limit": f"limit must be a whole number from 1 to {LARGEST_LIMIT}",
        "cursor": "cursor must be the `next` of an earlier reply",
    }

    def clean_cursor(self) -> tuple[int, int] | None:
        at, _, row_id = self.cleaned_data["cursor"].partition("_")
        return (int(at), int(row_id)) if at else None


class SessionListForm(ListForm):
    state = forms.ChoiceField(choices={state: state for state in State}, required=False, initial="")
    project = FilterParameter()
    client = FilterParameter()
    person = FilterParameter()

    problems = ListForm.problems | {"state": f"state must be one of {', '.join(State)}"}


class SearchForm(QueryForm):
    """Names a page of matching sessions, or of the hits `within` one."""

    ORDERS = {Order.BEST: "Best first", Order.NEWEST: "Newest first"}

    q = TextParameter()
    sort = forms.ChoiceField(choices=ORDERS, required=False, initial=Order.BEST)
    skip = NumberParameter(required=False, initial="0")
    within = NumberParameter(required=False)

    problems = {
        "sort": f"sort must be {' or '.join(Order)}",
        "skip": "skip must be a whole number",
        "within": "within must be a whole number",
    }


class SearchApiForm(QueryForm):
    q = TextParameter()
    cursor = TextParameter()  # the search checks its own
    limit = ListForm.base_fields["limit"]

    problems = ListForm.problems


class WhoseForm(QueryForm):
    person = FilterParameter()
    machine = FilterParameter()

    def whose(self) -> Whose:
        return Whose(**self.read())


class FeedForm(QueryForm):
    """Names the entry to show: a call by the client's id, or a search result by ours."""

    call = NameParameter()
    item = TextParameter()

    def clean_item(self) -> int | None:
        text = self.cleaned_data["item"]
        return int(text) if re.fullmatch("[0-9]{1,18}", text) else None


class ReviewForm(FeedForm):
    view = forms.ChoiceField(choices={"changes": "Changes", "latest": "The feed's end"}, required=False)

    problems = {"view": "view must be changes or latest"}


class LaneForm(QueryForm):
    """Names a window of an agent's lane: `from` a place on, `before` one, or else its end."""

    agent = NameParameter()
    from_ = PlaceParameter()
    before = PlaceParameter()
    glimpse = TextParameter()

    problems = {"from_": "from is not a place in a lane", "before": "before is not a place in a lane"}

    def clean_glimpse(self) -> bool:
        return "glimpse" in self.request.GET


class DiffsForm(QueryForm):
    offset = NumberParameter()  # None asks for the whole tab
    file = NameParameter()

    problems = {"offset": "offset must be a whole number of at most 9 digits"}


class ExportForm(QueryForm):
    format = forms.ChoiceField(choices={"jsonl": "JSON Lines", "markdown": "Markdown"}, initial="jsonl")

    problems = {"format": "format must be jsonl or markdown"}


class SessionsForm(QueryForm):
    q = FilterParameter()
    project = FilterParameter()
    client = FilterParameter()
    state = FilterParameter()
    person = FilterParameter()
    sort = forms.ChoiceField(
        choices={sign + name: name for name in catalogue.SORTS for sign in ("", "-")},
        required=False,
        initial="-active",
    )
    page = NumberParameter(required=False, initial=1, min_value=1, max_value=9_999_999)

    problems = {
        "sort": f"sort must be one of {', '.join(catalogue.SORTS)}",
        "page": "page must be a whole number from 1",
    }


class PeriodForm(QueryForm):
    days = forms.ChoiceField(choices=PERIODS, initial="30")
    to = DayParameter()
    from_ = DayParameter()

    problems = {
        "days": f"days must be one of {', '.join(PERIODS)}.",
        "to": "“to” must be a date since 1970, such as 2026-01-31.",
        "from_": "“from” must be a date since 1970, such as 2026-01-31.",
    }

    def period(self) -> Period:
        """Returns the chosen days, cut in the viewer's time zone."""
        chosen, viewer_zone = self.read(), zone.of(self.request)
        last = chosen["to"] or datetime.now(viewer_zone).date()
        first = chosen["from_"] or last - timedelta(days=int(chosen["days"]) - 1)
        if first > last:
            raise BadQuery("The period ends before it begins.")
        if (last - first).days >= _LONGEST_PERIOD:
            raise BadQuery("A period can be two years long at most.")
        return Period(first, last, viewer_zone)
