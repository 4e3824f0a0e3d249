import asyncio
from collections import defaultdict
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path

import click
from channels.db import database_sync_to_async
from rich.console import Console
from rich.progress import BarColumn, DownloadColumn, Progress, TaskProgressColumn, TimeRemainingColumn

from feed.domain.batch import Batch
from feed.domain.intake import Unreadable
from feed.domain.text import counted
from feed.ingest.files.backlog import BatchQueue
from feed.ingest.files.importing import Import
from feed.ingest.files.pool import ReadingPool
from observatory.cli import startup

_ATTEMPTS = 4  # each waits some seconds for a lock
_RECORDS_NAMED_PER_FILE = 20
_LEFT_OUT = {
    "ignored": "OBSERVATORY_IGNORE names the project",
    "removed": "what was deleted, or removed by retention, cannot be brought back",
}


@click.command("import")
@click.argument("paths", nargs=-1, required=True, type=click.Path(path_type=Path, readable=False))
def import_(paths: tuple[Path, ...]) -> None:
    """Load log files and exports, or folders of them.

    The format is told from the content. Importing a file twice changes nothing, and the server may be
    running or not.
    """
    reading = Import(paths)
    with closing(ReadingPool()) as pool:
        pool.expect(reading.bytes_total)  # first, so that the worker starts while Django does
        startup.prepare()

        from feed.store.write.queue import writes

        with closing(writes):
            tally = asyncio.run(_run(reading, pool))

    counts = reading.counts
    click.echo(
        f"Imported {counted(counts.files, 'file')}: "
        f"{counted(tally.events, 'event')} in {counted(len(tally.sessions), 'session')}."
    )
    for reason, sessions in tally.left_out.items():
        events = counted(len(sessions), "event")
        click.echo(f"Left out {events} in {counted(len(set(sessions)), 'session')}: {_LEFT_OUT[reason]}.")
    if counts.unrelated_files:
        click.echo(f"Passed over {counted(counts.unrelated_files, 'unrelated file')}.")
    if tally.unreadable_files or tally.unreadable_records:
        records = sum(tally.unreadable_records.values())
        parts = [counted(n, noun) for n, noun in ((tally.unreadable_files, "file"), (records, "record")) if n]
        click.echo(f"Could not read {' and '.join(parts)}.")
    _warn_of_retention(tally.sessions)
    if counts.failed:
        raise SystemExit(1)


@dataclass
class _Tally:
    events: int = 0
    sessions: set[str] = field(default_factory=set)
    left_out: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))  # each event's session
    unreadable_files: int = 0
    unreadable_records: dict[str, int] = field(default_factory=dict)

    def count(self, batch: Batch) -> None:
        from feed.store.write import admission

        for event, exclusion in zip(batch.events, admission.exclusions(batch.events), strict=True):
            if exclusion:
                self.left_out[exclusion].append(event.session_id)
            else:
                self.events += 1
                self.sessions.add(event.session_id)

    def complaint(self, record: Unreadable) -> str:
        """Counts the record, and says what to print about it, if anything."""
        if not record.source:  # its format was never known
            self.unreadable_files += 1
            return f"{record.place}: {record.cause}"
        seen = self.unreadable_records[record.place] = self.unreadable_records.get(record.place, 0) + 1
        if seen <= _RECORDS_NAMED_PER_FILE:
            line = f", line {record.line}" if record.line else ""
            return f"{record.place}{line}: {record.cause}"
        return f"{record.place}: more records cannot be read" if seen == _RECORDS_NAMED_PER_FILE + 1 else ""


async def _run(reading: Import, pool: ReadingPool) -> _Tally:
    from feed.ingest.storing import StoreSink
    from feed.store.upkeep import checkpoints

    ready = BatchQueue[Batch | None](StoreSink().preparation())
    checkpointing = asyncio.create_task(checkpoints.run())
    _, tally = await asyncio.gather(reading.read(pool, ready), _store_all(reading, ready))
    checkpointing.cancel()
    return tally


async def _store_all(reading: Import, ready: BatchQueue[Batch | None]) -> _Tally:
    tally = _Tally()
    console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
    columns = ("Importing", BarColumn(), TaskProgressColumn(), DownloadColumn(), TimeRemainingColumn())
    with Progress(*columns, console=console, refresh_per_second=4) as progress:
        bar = progress.add_task("", total=reading.bytes_total)
        while batch := await ready.get():
            await _store(batch)
            await database_sync_to_async(tally.count)(batch)
            for complaint in filter(None, map(tally.complaint, batch.unreadable)):
                console.print(complaint)
            progress.update(bar, completed=reading.counts.bytes_done)
    return tally


async def _store(batch: Batch) -> None:
    from feed.ingest import storing
    from feed.store.write.queue import StoreUnavailable

    # A path that was mistyped, or is no log, is named now and is no problem later.
    lasting = [record for record in batch.unreadable if record.source]
    try:
        set_aside = await storing.store(replace(batch, unreadable=lasting), _ATTEMPTS)
    except StoreUnavailable as error:
        raise click.ClickException(
            f"Cannot store: {error}. What was imported is kept; run this again for the rest."
        ) from None
    batch.unreadable += set_aside


def _warn_of_retention(sessions: set[str]) -> None:
    from django.conf import settings

    from feed.store.upkeep import retention

    days = settings.OBSERVATORY_RETENTION_DAYS
    if too_old := sessions.intersection(retention.due(days, megabytes=0)):
        click.echo(
            f"The server will remove {counted(len(too_old), 'session')} older than {days:,} days, "
            "after a day's notice. To keep them, raise OBSERVATORY_RETENTION_DAYS or set it to 0."
        )
