"""Where Django looks for the models. They belong to the store."""

from feed.store.models import *  # noqa: F403
