"""Takes what the tailer has read to the sink: history through a queue, and live batches past it."""

from collections.abc import Callable

from prometheus_client import Gauge

from feed.domain.batch import Batch
from feed.domain.intake import Position
from feed.ingest.files.backlog import BatchQueue
from feed.ingest.sink import Sink

FILES_LEFT = Gauge("observatory_history_files_left", "Old log files yet to be read; NaN until counted.")
FILES_LEFT.set(float("nan"))


class Deliveries:
    def __init__(self, sink: Sink, versions: dict[str, str]) -> None:
        self.versions = versions  # by name, as delivered: an unchanged file is never opened
        self.backlog = BatchQueue[Batch](sink.preparation())
        self._sink = sink
        self._queued: dict[str, Position] = {}  # by name, where the sink does not know it yet

    @property
    def has_queued_files(self) -> bool:
        return bool(self._queued)

    async def run(self, after_each: Callable[[], None]) -> None:
        while True:
            batch = await self.backlog.get()
            await self._deliver(batch)
            for position in batch.positions:
                if self._queued.get(position.path) is position:
                    del self._queued[position.path]
            if batch.history:
                FILES_LEFT.set(batch.history.files_total - batch.history.files_done)
            self.backlog.task_done()
            after_each()
            del batch  # or the last would stay in memory

    async def later(self, batch: Batch) -> None:
        """Queues a batch, once there is room."""
        self._queued |= {position.path: position for position in batch.positions}
        await self.backlog.put(batch)

    async def now(self, batch: Batch) -> None:
        """Delivers a batch. It waits for the queue only if that has earlier lines of its files."""
        if any(position.path in self._queued for position in batch.positions):
            await self.catch_up()
        await self._deliver(batch)

    async def catch_up(self) -> None:
        await self.backlog.join()

    async def position(self, name: str) -> Position:
        """Finds how far a file has been read."""
        if name in self._queued:
            return self._queued[name]
        return await self._sink.position(name) if name in self.versions else Position(name)

    async def _deliver(self, batch: Batch) -> None:
        await self._sink.deliver(batch)
        self.versions |= {position.path: position.version for position in batch.positions}
        for name in batch.gone:
            del self.versions[name]
