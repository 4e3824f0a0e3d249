"""What the commands `user` and `token` share."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from observatory.cli import startup
from observatory.team import mode

if TYPE_CHECKING:
    from django.contrib.auth.models import User

USER_NAME = re.compile(r"[a-z0-9][a-z0-9._@+-]{0,63}")


def prepare() -> None:
    """Accounts can be made before the server first starts with authentication."""
    mode.require_authentication()
    startup.prepare()


def find_user(name: str) -> "User":
    from django.contrib.auth.models import User

    if USER_NAME.fullmatch(name.lower()) and (found := User.objects.filter(username=name.lower()).first()):
        return found
    raise click.ClickException(f"There is no user {name!r}. Add one with: observatory user add NAME")


def show_table(heads: tuple[str, ...], rows: Sequence[tuple[str, ...]]) -> None:
    widths = [max(map(len, column)) for column in zip(heads, *rows, strict=True)]
    for row in (heads, *rows):
        click.echo("  ".join(map(str.ljust, row, widths)).rstrip())
