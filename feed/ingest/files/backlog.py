"""Holds the batches of a history that have been read and wait to be stored."""

import asyncio
from typing import TypeVar

from feed.ingest.sink import Preparation

_MOST_BATCHES = 8  # without them, the writer would wait out every stretch that is slow to read

Item = TypeVar("Item")


class BatchQueue(asyncio.Queue[Item]):
    def __init__(self, preparation: Preparation | None) -> None:
        super().__init__(_MOST_BATCHES)
        self._preparation = preparation

    def spare_work(self) -> Preparation | None:
        """Gives the reader some of the writer's work while it is well ahead, so that both cores stay busy."""
        return self._preparation if self.qsize() >= self.maxsize // 2 else None
