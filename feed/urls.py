from django.urls import URLPattern, path

from feed.views import deletion, downloads, search, sessions, usage
from feed.views.event_schema import event_schema

urlpatterns: list[URLPattern] = [
    path("api/events/schema", event_schema),
    path("api/search", search.search_api),
    path("search", search.search_page),
    path("sessions", sessions.sessions_page),
    path("usage", usage.usage_page),
    path("usage.csv", usage.usage_download),
    path("export/<path:key>", downloads.export_session),
    path("delete/<path:key>", deletion.delete_session),
]
