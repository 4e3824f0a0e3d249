"""The tab's icon while sessions need you. It is a route because the CSP allows no data: images."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import cache_control
from django.views.decorators.http import require_safe


@require_safe
@cache_control(max_age=86_400)
def count_icon(request: HttpRequest, count: str) -> HttpResponse:
    text = count if len(count) == 1 else "9+"
    return render(request, "board/icon.svg", {"text": text}, content_type="image/svg+xml")
