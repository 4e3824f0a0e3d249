from django.contrib.auth.views import LogoutView
from django.urls import path

from observatory.team.views import Login

urlpatterns = [path("login", Login.as_view()), path("logout", LogoutView.as_view())]
