"""People are Django's users, and logins its sessions. Times are microseconds, as in `feed.domain.clock`."""

from django.conf import settings
from django.db import models


class Token(models.Model):
    user = models.ForeignKey(settings.AUTH_USER_MODEL, on_delete=models.CASCADE, related_name="+")
    digest = models.TextField(unique=True)
    scope = models.TextField()  # a `TokenScope`
    label = models.TextField()
    created_at = models.BigIntegerField()


class LoginAttempt(models.Model):
    """One that failed, or is still being checked."""

    name_digest = models.TextField(db_index=True)  # people type passwords into the wrong box
    address = models.TextField(db_index=True)
    at = models.BigIntegerField(db_index=True)
