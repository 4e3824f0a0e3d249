import click

from feed.domain import clock
from feed.domain.text import clean
from observatory.cli.accounts import find_user, prepare, show_table
from observatory.team.scopes import TokenScope


@click.group()
def token() -> None:
    """Manage the tokens that programs use on a team's server."""


@token.command()
@click.argument("name", metavar="USER")
@click.option(
    "--scope",
    type=click.Choice([scope.value for scope in TokenScope]),
    required=True,
    help="intake sends events, read reads pages and the API, gateway calls the model.",
)
@click.option("--label", default="", help="A note to know it by, such as the machine it is on.")
def create(name: str, scope: str, label: str) -> None:
    """Make a token for a user, and print it. It cannot be shown again."""
    prepare()

    from observatory.team import tokens

    row, secret = tokens.create(find_user(name), TokenScope(scope), " ".join(clean(label).split()))
    click.echo(f"Token {row.pk}, for {scope} as {row.user.username}. It is shown only this once:", err=True)
    click.echo(secret)


@token.command("list")
def list_() -> None:
    """List the tokens."""
    prepare()

    from observatory.team.models import Token

    rows = [
        (
            str(row.pk),
            row.user.username,
            row.scope,
            f"{clock.to_datetime(row.created_at):%Y-%m-%d}",
            row.label,
        )
        for row in Token.objects.select_related("user").order_by("pk")
    ]
    show_table(("ID", "USER", "SCOPE", "CREATED", "LABEL"), rows)


@token.command()
@click.argument("number", metavar="ID", type=int)
def revoke(number: int) -> None:
    """Revoke a token. Running servers refuse it within seconds."""
    prepare()

    from observatory.team.models import Token

    deleted, _ = Token.objects.filter(pk=number).delete()
    if not deleted:
        raise click.ClickException(f"There is no token {number}. See: observatory token list")
    click.echo(f"Revoked token {number}.")
