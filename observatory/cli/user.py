import sys
from typing import TYPE_CHECKING

import click

from observatory.cli.accounts import USER_NAME, find_user, prepare, show_table

if TYPE_CHECKING:
    from django.contrib.auth.models import User


@click.group()
def user() -> None:
    """Manage who may log in to a team's server."""


@user.command()
@click.argument("name")
@click.option("--no-password", is_flag=True, help="The user has tokens only, and cannot log in.")
def add(name: str, no_password: bool) -> None:
    """Add a user. The password is asked for, or read from standard input."""
    name = name.lower()
    if not USER_NAME.fullmatch(name):
        raise click.ClickException(
            "A name has up to 64 letters, digits and the signs . _ @ + -, and starts with a letter or digit."
        )
    prepare()

    from django.contrib.auth.models import User

    if User.objects.filter(username=name).exists():
        raise click.ClickException(f"There is a user {name!r} already.")
    added = User(username=name)
    added.set_password(None if no_password else _new_password(added))
    added.save()
    click.echo(f"Added {name}.")


@user.command()
@click.argument("name")
def password(name: str) -> None:
    """Set a new password, which ends the user's logins and lifts a lockout."""
    prepare()

    from observatory.team import throttle

    found = find_user(name)
    found.set_password(_new_password(found))
    found.save()
    throttle.forgive(found.username)
    click.echo(f"Changed the password of {found.username}.")


@user.command()
@click.argument("name")
def remove(name: str) -> None:
    """Remove a user, with their logins and tokens. Their recorded sessions stay."""
    prepare()
    found = find_user(name)
    found.delete()
    click.echo(f"Removed {found.username}.")


@user.command("list")
def list_() -> None:
    """List the users."""
    prepare()

    from django.contrib.auth.models import User

    rows = [
        (each.username, f"{each.last_login:%Y-%m-%d}" if each.last_login else _why_no_login(each))
        for each in User.objects.order_by("username")
    ]
    show_table(("NAME", "LAST LOGIN"), rows)


def _why_no_login(user: "User") -> str:
    return "never" if user.has_usable_password() else "no password"


def _new_password(owner: "User") -> str:
    from django.contrib.auth.password_validation import validate_password
    from django.core.exceptions import ValidationError

    if sys.stdin.isatty():
        chosen: str = click.prompt("Password", hide_input=True, confirmation_prompt=True)
    else:
        chosen = sys.stdin.readline().rstrip("\r\n")
    try:
        validate_password(chosen, owner)
    except ValidationError as error:
        raise click.ClickException(" ".join(error.messages)) from None
    return chosen
