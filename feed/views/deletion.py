"""Deleting a session: a page that asks, and the POST that does it."""

from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.views.decorators.http import require_http_methods

from feed.domain.state import LIVE_STATES
from feed.store import erasure, listing
from feed.store.queue import StoreUnavailable
from feed.views import wording


@require_http_methods(["GET", "HEAD", "POST"])
def delete_session(request: HttpRequest, key: str) -> HttpResponse:
    if not (session := listing.find_session(key)):
        raise Http404
    context = {
        "session": session,
        "title": wording.title(session),
        "client": wording.client(session),
        "is_live": session.state in LIVE_STATES,
    }
    if request.method != "POST":
        return render(request, "history/delete.html", context)
    try:
        erasure.delete(key)
    except StoreUnavailable as problem:
        return render(request, "history/delete.html", context | {"problem": problem}, status=503)
    return HttpResponseRedirect("/sessions", status=303)
