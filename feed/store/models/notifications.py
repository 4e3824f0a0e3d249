from django.db import models


class Notification(models.Model):
    """A claim to tell one cause to the webhook. It holds no recorded text, and outlives its session."""

    cause = models.TextField(primary_key=True)  # `feed.domain.attention.Reason.cause`
    attempts = models.IntegerField()
    retry_at = models.BigIntegerField(null=True)  # null once it is delivered or given up
