from django.urls import URLPattern, path, re_path

from feed.views import api, deletion, downloads, fragments, live, search, sessions, usage
from feed.views.board import dismiss
from feed.views.changes import changes_view
from feed.views.event_schema import event_schema
from feed.views.icon import count_icon

urlpatterns: list[URLPattern] = [
    path("api/sessions", api.sessions),
    re_path(r"^api/sessions/(?P<key>[\s\S]+)/calls\Z", api.calls),
    re_path(r"^api/sessions/(?P<key>[\s\S]+)\Z", api.session),
    path("", live.overview),
    re_path(r"^sessions/(?P<key>[\s\S]+)\Z", live.session_feed),
    re_path(r"^changes/(?P<key>[^\0]+)\Z", changes_view),
    re_path(r"^dismiss/(?P<key>[^\0]+)\Z", dismiss),
    re_path(r"^icon/(?P<count>[0-9]{1,2})\.svg\Z", count_icon),
    re_path(r"^feed/lanes/(?P<session_id>[0-9]{1,18})\Z", fragments.lane),
    re_path(r"^feed/chains/(?P<chain_id>[0-9]{1,18})\Z", fragments.chain),
    re_path(r"^feed/calls/(?P<item_id>[0-9]{1,18})\Z", fragments.call_body),
    path("api/events/schema", event_schema),
    path("api/search", search.search_api),
    path("search", search.search_page),
    path("sessions", sessions.sessions_page),
    path("usage", usage.usage_page),
    path("usage.csv", usage.usage_download),
    re_path(r"^export/(?P<key>[^\0]+)\Z", downloads.export_session),
    re_path(r"^delete/(?P<key>[^\0]+)\Z", deletion.delete_session),
]
