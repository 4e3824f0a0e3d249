from django.urls import include, path

from observatory.connect import views as connect_views

urlpatterns = [
    path("sources", connect_views.sources),
    path("", include("feed.urls")),
]
