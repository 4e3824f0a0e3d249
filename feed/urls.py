from django.urls import URLPattern, path, re_path, register_converter

from feed.domain import addresses
from feed.views import api, deletion, downloads, fragments, live, search, sessions, usage
from feed.views.board import dismiss
from feed.views.changes import changes_view
from feed.views.event_schema import event_schema
from feed.views.icon import count_icon


class SessionKey:
    regex = r"[\s\S]+"  # an id may hold slashes and line ends

    def to_python(self, value: str) -> str:
        return addresses.session_key(value)

    def to_url(self, value: str) -> str:
        return addresses.segment(value)


register_converter(SessionKey, "session")

urlpatterns: list[URLPattern] = [
    path("api/sessions", api.sessions),
    path("api/sessions/<session:key>/calls", api.calls),
    path("api/sessions/<session:key>", api.session),
    path("", live.overview),
    path("sessions/<session:key>", live.session_feed),
    path("changes/<session:key>", changes_view),
    path("dismiss/<session:key>", dismiss),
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
    path("export/<session:key>", downloads.export_session),
    path("delete/<session:key>", deletion.delete_session),
]
