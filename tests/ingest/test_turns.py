import asyncio
import fcntl
import os

import pytest

from feed.ingest import turns


@pytest.fixture
def other_process(settings):
    """Locks belong to a descriptor, so a second one behaves like another process."""
    descriptor = os.open(settings.OBSERVATORY_HOME, os.O_RDONLY)
    yield descriptor
    os.close(descriptor)


def test_the_sign_is_up_until_the_last_write_is_done(other_process):
    with turns.waiting_to_write():
        with turns.waiting_to_write():
            pass
        with pytest.raises(BlockingIOError):
            fcntl.flock(other_process, fcntl.LOCK_EX | fcntl.LOCK_NB)
    fcntl.flock(other_process, fcntl.LOCK_EX | fcntl.LOCK_NB)


def test_an_import_gives_way_to_a_waiting_writer_but_not_for_ever(other_process):
    async def give_way():
        task = asyncio.create_task(turns.give_way())
        await asyncio.sleep(0)
        waited = not task.done()
        await task
        return waited

    assert not asyncio.run(give_way())
    fcntl.flock(other_process, fcntl.LOCK_SH)
    assert asyncio.run(give_way())
