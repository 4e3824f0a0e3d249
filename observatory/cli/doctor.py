from typing import TYPE_CHECKING

import click
from django.conf import settings
from django.template.defaultfilters import filesizeformat, pluralize
from django.utils.timesince import timesince

from feed.domain import clock
from feed.domain.text import clean, counted
from observatory.cli import startup, upkeep

if TYPE_CHECKING:
    from observatory.connect.diagnosis import ClientReport, Diagnosis
    from observatory.connect.problems import Problem

_UNREADABLE_SHOWN = 10


@click.command()
@click.option("--clear", is_flag=True, help="Forget the unreadable records.")
def doctor(clear: bool) -> None:
    """Check each client, and say how to mend what is wrong.

    Exits 1 if it finds a problem.
    """
    startup.prepare()

    from feed.store import database_file
    from feed.store.bookkeeping import intake_status
    from feed.store.write.queue import writes
    from observatory.connect import diagnosis

    if clear:
        with upkeep.writing():
            writes.submit(intake_status.forget_unreadable).result()
    database_file.check()
    report = diagnosis.examine(settings.OBSERVATORY_HOME)
    for client in report.clients:
        _show_client(client, is_forwarded=report.forwarder is not None)
    for sender in report.senders:
        click.echo(f"{sender.label} ({sender.route}): {_heard(sender.heard_at)}")
    _show_intake(report)
    _show_unreadable(report)
    count = report.problem_count
    click.secho(f"\n{count or 'No'} problem{pluralize(count)} found.", bold=True)
    if count:
        raise click.exceptions.Exit(1)


def _heard(at: int | None) -> str:
    if at is None:
        return "never heard"
    if clock.now() - at < clock.MINUTE:
        return "heard just now"
    return f"heard {timesince(clock.to_datetime(at), depth=1)} ago".replace("\xa0", " ")


def _show_problem(problem: "Problem") -> None:
    click.secho(f"  ! {problem.text}", fg="yellow")
    if problem.command:
        click.echo(f"    Run: {problem.command}")


def _show_client(client: "ClientReport", is_forwarded: bool) -> None:
    click.secho(f"{client.label}: {client.connection}", bold=True)
    if client.is_worth_describing and is_forwarded:  # only the team's server knows what was heard
        if client.settings_path:
            click.echo(f"  Hook: {client.settings_path}")
        click.echo(f"  Logs: {client.log_folder}")
    elif client.is_worth_describing:
        files = counted(client.log_files, "file")
        if client.settings_path:
            click.echo(f"  Hook: {_heard(client.hook_heard_at)} ({client.settings_path})")
        click.echo(f"  Logs: {files}, {_heard(client.log_heard_at)} ({client.log_folder})")
    if client.problem:
        _show_problem(client.problem)


def _show_intake(report: "Diagnosis") -> None:
    click.secho(f"Data folder: {report.data_folder}", bold=True)
    size = filesizeformat(report.spool.size).replace("\xa0", " ")
    click.echo(f"  Spool: {counted(report.spool.events, 'event')} waiting, {size}")
    if forwarder := report.forwarder:
        click.echo(f"  Forwarder: {'running' if forwarder.is_running else 'stopped'} ({forwarder.url})")
    if report.history:
        click.echo(f"  History: {report.history.files_done:,} of {report.history.files_total:,} files loaded")
    for problem in report.problems:
        _show_problem(problem)


def _show_unreadable(report: "Diagnosis") -> None:
    from observatory.connect.diagnosis import reread_command
    from observatory.connect.problems import own_command

    click.secho(f"Unreadable records: {report.unreadable_count:,}", bold=True)
    for record in report.unreadable[:_UNREADABLE_SHOWN]:
        line = f", line {record.line}" if record.line else ""
        more = f" (and {record.count - 1:,} before)" if record.count > 1 else ""
        click.echo(clean(f"  {record.place}{line}: {record.cause}{more}"))
        if command := reread_command(record):
            click.echo(clean(f"    Once it is mended, run: {command}"))
    if (rest := len(report.unreadable) - _UNREADABLE_SHOWN) > 0:
        click.echo(f"  The Sources page lists {counted(rest, 'more place')}.")
    if report.unreadable:
        click.echo(f"  To forget them, run: {own_command('doctor', '--clear')}")
