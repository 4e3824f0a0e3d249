from django.urls import URLPattern, path

from feed.views.event_schema import event_schema

urlpatterns: list[URLPattern] = [
    path("api/events/schema", event_schema),
]
