"""The Ask page."""

from urllib.parse import urlsplit

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from observatory.ask.inquiry import LONGEST_QUESTION


@require_safe
def ask_page(request: HttpRequest) -> HttpResponse:
    upstream = settings.OBSERVATORY_GATEWAY.upstream
    if not upstream:
        return render(request, "ask/setup.html")
    context = {
        # The host alone: a URL may hold a password.
        "upstream": urlsplit(upstream).hostname or "Codex",
        "model": settings.OBSERVATORY_MODEL,
        "longest_question": LONGEST_QUESTION,
    }
    return render(request, "ask/ask.html", context)
