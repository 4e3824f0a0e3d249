"""Lets a server's events go ahead of an import in another process.

SQLite keeps no queue of writers. One that waits only polls, and might never hit the short
gap between two of an import's transactions. So as a sign, it holds a shared lock on the data folder.
"""

import asyncio
import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache

from django.conf import settings

_POLL_SECONDS = 0.002
_MOST_POLLS = 100  # a server that is never idle slows an import down but does not stop it

_waiting = 0


@cache
def _sign() -> int:
    return os.open(settings.OBSERVATORY_HOME, os.O_RDONLY)


@contextmanager
def waiting_to_write() -> Iterator[None]:
    """Use it from one thread only. It never blocks."""
    global _waiting
    if not _waiting:
        with suppress(OSError):
            fcntl.flock(_sign(), fcntl.LOCK_SH | fcntl.LOCK_NB)
    _waiting += 1
    try:
        yield
    finally:
        _waiting -= 1
        if not _waiting:
            with suppress(OSError):
                fcntl.flock(_sign(), fcntl.LOCK_UN)


async def give_way() -> None:
    """Returns once no other process is waiting to write."""
    for _ in range(_MOST_POLLS):
        try:
            fcntl.flock(_sign(), fcntl.LOCK_EX | fcntl.LOCK_NB)
            fcntl.flock(_sign(), fcntl.LOCK_UN)
        except BlockingIOError:
            await asyncio.sleep(_POLL_SECONDS)
            continue
        except OSError:  # a file system without such locks
            pass
        return
