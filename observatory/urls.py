from django.conf import settings
from django.urls import include, path

from observatory.connect import views as connect_views

urlpatterns = [
    path("sources", connect_views.sources),
    path("", include("feed.urls")),
]

if settings.OBSERVATORY_AUTHENTICATION:
    urlpatterns.append(path("", include("observatory.team.urls")))
