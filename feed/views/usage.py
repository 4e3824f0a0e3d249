"""Serves the Usage page: tokens, estimated cost and tools over a period of the viewer's days."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import date, timedelta
from typing import Any, NamedTuple

from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.http import require_safe

from feed.export import usage_csv
from feed.forms import PERIODS, BadQuery, PeriodForm
from feed.rendering import charts, usage_sections, wording
from feed.rendering.downloads import download
from feed.store.read import usage
from feed.store.read.queries import snapshot
from feed.store.read.usage import Period, Totals
from feed.store.write.ledger import price_file
from feed.templatetags.formats import money, session_url, tokens

_MOST_ROWS = 12  # of a table by project, model or session
_MOST_TOOLS = 50
_CENT = 10**7


class _Row(NamedTuple):
    name: str
    url: str
    totals: Totals
    detail: str = ""


@require_safe
@snapshot()
def usage_page(request: HttpRequest) -> HttpResponse:
    form = PeriodForm(request)
    try:
        period = form.period()
    except BadQuery as error:
        context = {"error": error, "presets": PERIODS, "chosen": form.data}
        return render(request, "history/usage.html", context, status=400)
    preset = "" if form.data["from"] or form.data["to"] else form.data["days"]
    return render(request, "history/usage.html", _report(period) | {"preset": preset})


@require_safe
def usage_download(request: HttpRequest) -> StreamingHttpResponse:
    period = PeriodForm(request).period()
    name = f"usage-{period.first}-to-{period.last}.csv"
    return download(request, usage_csv.lines(period), name, "text/csv")


def _report(period: Period) -> dict[str, Any]:
    days = usage.by_day(period)
    whole = usage.total(days.values())
    cells = usage.by_project_and_model(period)
    projects = [
        _Row(name or "No project", name and reverse("sessions", query={"project": name}), totals)
        for name, totals in _grouped((project, totals) for (project, _), totals in cells.items())
    ]
    models = [
        _Row(name or "Unknown model", "", totals)
        for name, totals in _grouped((model, totals) for (_, model), totals in cells.items())
    ]
    people = [
        _Row(name, reverse("sessions", query={"person": name}), totals)
        for name, totals in _grouped(usage.by_person(period).items())
    ]
    sessions = [
        _Row(wording.title(session), session_url(session.key, "review"), totals, wording.place(session))
        if session
        else _Row("A deleted session", "", totals)
        for session, totals in usage.costliest_sessions(period, _MOST_ROWS)
    ]
    unpriced = sorted({model for (_, model), totals in cells.items() if model and totals.unpriced})
    tools = usage.by_tool(period)
    chosen = {"from": period.first.isoformat(), "to": period.last.isoformat()}
    return {
        "zone": period.zone,
        "presets": PERIODS,
        "chosen": chosen,
        "csv_url": reverse("usage-csv", query=chosen),
        "whole": whole,
        "cost": wording.total_cost(whole),
        "cached_percent": 100 * whole.cache_read / max(whole.tokens - whole.output, 1),
        "unpriced_models": [row.name for row in models if row.totals.unpriced],
        "price_file": price_file(),
        "price_lines": usage_sections.price_lines(unpriced[:_MOST_ROWS]),
        "recent": usage_sections.recent(),
        "waits": usage_sections.waits(period),
        "cost_chart": _cost_chart(days),
        "token_chart": _token_chart(days),
        "tables": {
            **({"Person": _table(people, whole, "Deleted sessions, or nobody's")} if people else {}),
            "Project": _table(projects[:_MOST_ROWS], whole, "Other projects"),
            "Model": _table(models[:_MOST_ROWS], whole, "Other models"),
            "Session": _table(sessions, whole, "Other sessions"),
        },
        "days": _table(
            [_Row(str(day), "", days[day]) for day in reversed(days) if days[day].responses], whole
        ),
        "calls": sum(tool.calls for tool in tools),
        "failures": sum(tool.failures for tool in tools),
        "tools": [_tool(tool, tools[0].calls, period) for tool in tools[:_MOST_TOOLS]],
        "more_tools": len(tools[_MOST_TOOLS:]),
    }


def _grouped(cells: Iterable[tuple[str, Totals]]) -> list[tuple[str, Totals]]:
    """Sums the totals by name, the costliest first."""
    parts = defaultdict(list)
    for name, totals in cells:
        parts[name].append(totals)
    summed = [(name, usage.total(group)) for name, group in parts.items()]
    return sorted(summed, key=lambda row: (-row[1].cost, -row[1].tokens, row[0]))


def _table(rows: list[_Row], whole: Totals, others: str = "") -> list[dict[str, Any]]:
    """Adds a row for what is left out, so that every table sums to the whole."""
    shown = usage.total(row.totals for row in rows)
    if whole.responses > shown.responses:
        rows = [*rows, _Row(others, "", Totals(*(a - b for a, b in zip(whole, shown, strict=True))))]
    return [
        {
            "name": row.name,
            "url": row.url,
            "detail": row.detail,
            **{kind: tokens(getattr(row.totals, kind)) for kind in usage_csv.TOKEN_COLUMNS},
            "cost": wording.total_cost(row.totals),
            "share": f"{100 * row.totals.cost / max(whole.cost, 1):.1f}%",
        }
        for row in rows
    ]


def _tool(tool: usage.ToolStatistics, most_calls: int, period: Period) -> dict[str, Any]:
    name = tool.name.replace('"', " ")
    failed = f'tool:"{name}" status:failure after:{period.first} before:{period.last + timedelta(days=1)}'
    return {
        "use": tool,
        "share": f"{100 * tool.calls / most_calls:.1f}%",
        "failed_share": f"{100 * tool.failures / most_calls:.1f}%",
        "failure_rate": f"{tool.failures / tool.calls:.1%}",
        "failures_url": reverse("search", query={"q": failed}),
    }


def _cost_chart(days: Mapping[date, Totals]) -> charts.Chart:
    bars = {
        day: charts.Day([totals.cost], f"{day}: {wording.total_cost(totals)}") for day, totals in days.items()
    }
    return charts.by_day(bars, lambda amount: money(amount).removesuffix(".00"), least_step=_CENT)


def _token_chart(days: Mapping[date, Totals]) -> charts.Chart:
    bars = {
        day: charts.Day(
            [getattr(totals, kind) for kind in usage_csv.TOKEN_COLUMNS],
            f"{day}: {tokens(totals.tokens)} tokens",
        )
        for day, totals in days.items()
    }
    return charts.by_day(bars, tokens)
