"""The routes that answer a prompt, pair a browser and switch Away. See docs/api.md."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from functools import wraps
from typing import Any

import orjson
from asgiref.sync import sync_to_async
from django.conf import settings
from django.core.handlers.asgi import ASGIRequest
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_safe

from feed.clients.answering import PromptAnswer
from feed.clients.base import BadRecord, Record, as_record, required
from feed.domain import clock
from feed.rendering.api_json import Json
from feed.views import api
from feed.views.api import ApiError
from observatory.answers.browsers import LINK_MINUTES, PairedBrowsers
from observatory.answers.holding import NotAnswered, held_prompts
from observatory.connect import hook

# Not a cookie, which a browser would send to every port of localhost, and so to any server an agent starts.
_KEY_HEADER = "X-Observatory-Key"
_LONGEST_AWAY_MINUTES = 12 * 60


def _json_post(view: Callable[..., Awaitable[Json]]) -> Callable[..., Coroutine[Any, Any, HttpResponse]]:
    """Makes a view of a function that takes a posted object and returns JSON."""

    @wraps(view)
    async def respond(request: HttpRequest, **arguments: Any) -> HttpResponse:
        try:
            if request.method != "POST":
                raise ApiError(f"{request.method} is not allowed here; use POST", 405)
            return JsonResponse(await view(request, **arguments))
        except BadRecord as error:
            return JsonResponse({"error": str(error)}, status=400)
        except NotAnswered as error:
            return JsonResponse({"error": str(error)}, status=409)
        except ApiError as error:
            return JsonResponse({"error": str(error)}, status=error.status)

    # Another site knows neither key nor code, and the guards refuse its Origin.
    return csrf_exempt(respond)


def _body(request: HttpRequest) -> Record:
    try:
        return as_record(orjson.loads(request.body), "the body")
    except orjson.JSONDecodeError as error:
        raise BadRecord(f"the body is not valid JSON: {error}") from None


def _browser(request: HttpRequest) -> str | None:
    if settings.OBSERVATORY_SIMULATED:  # no real hook knows the demo's folder
        return "the demo"
    return PairedBrowsers(settings.OBSERVATORY_HOME).name_of(request.headers.get(_KEY_HEADER, ""))


def _paired_browser(request: HttpRequest) -> str:
    if name := _browser(request):
        return name
    raise ApiError("This browser is not paired. Run `observatory pair` and open its link.", 403)


def _answer_in(body: Record) -> PromptAnswer:
    message, choices = body.get("message") or "", body.get("answers") or {}
    if body.get("decision") not in ("allow", "deny"):
        raise BadRecord('decision must be "allow" or "deny"')
    if not isinstance(message, str):
        raise BadRecord("message must be a string")
    if not isinstance(choices, dict) or not all(isinstance(one, str) and one for one in choices.values()):
        raise BadRecord("answers must give a string that is not empty for each question")
    return PromptAnswer(body["decision"] == "allow", message.strip(), choices)


@csrf_exempt
async def answer(request: HttpRequest, key: str) -> HttpResponse:
    if request.method in ("GET", "HEAD"):  # for a session whose id ends like this route
        return await sync_to_async(api.session)(request, f"{key}/answer")
    return await _answer(request, key=key)


@_json_post
async def _answer(request: ASGIRequest, key: str) -> Json:
    browser, body = _paired_browser(request), _body(request)
    by = f"from {browser}"
    if person := request.scope.get("person"):
        by = f"by {person} {by}"
    # Shielded, so that an answer is recorded even if its browser goes away meanwhile.
    await asyncio.shield(held_prompts.answer(key, required(body, "wait"), _answer_in(body), by))
    return {"decision": body["decision"]}


@_json_post
async def away(request: HttpRequest) -> Json:
    minutes = _body(request).get("minutes")
    if not isinstance(minutes, int | float) or not 0 <= minutes <= _LONGEST_AWAY_MINUTES:
        raise BadRecord(f"minutes must be a number from 0 to {_LONGEST_AWAY_MINUTES}")
    if minutes:  # anyone may switch it off, which only hands prompts back
        _paired_browser(request)
    held_prompts.set_away(minutes)
    return _state(request)


@require_safe
def state(request: HttpRequest) -> HttpResponse:
    return JsonResponse(_state(request))


def _state(request: HttpRequest) -> Json:
    until = held_prompts.away_until
    return {
        "connected": settings.OBSERVATORY_SIMULATED or hook.WAITING.path(settings.OBSERVATORY_HOME).exists(),
        "paired_as": _browser(request),
        "away_until": clock.to_iso(until) if until else None,
    }


@require_safe
def pair_page(request: HttpRequest) -> HttpResponse:
    """Serves the link's page. Only its script uses the code up, so a chat's preview does not."""
    return render(request, "answers/pair.html")


@_json_post
async def pair(request: HttpRequest) -> Json:
    browsers = PairedBrowsers(settings.OBSERVATORY_HOME)
    if key := browsers.pair(required(_body(request), "code")):
        return {"key": key, "name": browsers.name_of(key)}
    cause = f"This link has been used, or is over {LINK_MINUTES} minutes old. Run `observatory pair` again."
    raise ApiError(cause, 403)
