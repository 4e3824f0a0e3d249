"""A payload leaves the spool for whoever reads it first, so a forwarder must be its only reader."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from click import ClickException


@contextmanager
def held(data_folder: Path, *, by_forwarder: bool) -> Iterator[None]:
    """Servers may share it, since they share a database."""
    with (data_folder / "spool.lock").open("a") as lock:
        try:
            fcntl.flock(lock, (fcntl.LOCK_EX if by_forwarder else fcntl.LOCK_SH) | fcntl.LOCK_NB)
        except BlockingIOError:
            rival = "`observatory serve` or another forwarder" if by_forwarder else "`observatory forward`"
            raise ClickException(
                f"{rival} is reading the spool in {data_folder}, and each would get only some of the events. "
                "Stop it, or give this one another folder with OBSERVATORY_HOME."
            ) from None
        yield
