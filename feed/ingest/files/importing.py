"""Reads files and folders that a person names. Unlike the tailer it keeps no positions: it reads it all."""

import os
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple, Self

from feed.clients import registry
from feed.domain import decoding
from feed.domain.batch import Batch
from feed.domain.intake import Position
from feed.ingest.files import folders, log_files
from feed.ingest.files.backlog import BatchQueue
from feed.ingest.files.pool import ReadingPool
from feed.ingest.sink import Preparation

_FILES_AT_ONCE = 100


class _File(NamedTuple):
    path: Path
    size: int
    named: bool  # rather than found in a folder


@dataclass
class Counts:
    files: int = 0
    unrelated_files: int = 0
    bytes_done: int = 0
    failed: bool = False  # a path that was named gave nothing


class Import:
    def __init__(self, paths: Iterable[Path]) -> None:
        self._part = _Part()
        found: dict[tuple[int, int], _File] = {}  # by identity: paths may overlap
        for path in paths:
            found |= self._find(path.absolute())
        self._waiting = deque(found.values())
        self.bytes_total = sum(file.size for file in self._waiting)

    @property
    def counts(self) -> Counts:
        return self._part.counts

    def _find(self, top: Path) -> dict[tuple[int, int], _File]:
        def on_error(path: str, error: OSError) -> None:
            file = _File(Path(path), 0, named=path == str(top))
            self._part.reject(file, error.strerror or "it cannot be read")

        if os.path.exists(top) and not (top.is_file() or top.is_dir()):  # noqa: PTH110 - never raises
            self._part.reject(_File(top, 0, named=True), "it is neither a file nor a folder")
        return {
            (stat.st_dev, stat.st_ino): _File(Path(path), stat.st_size, named=path == str(top))
            for path, stat in folders.walk(str(top), on_error)
        }

    async def read(self, pool: ReadingPool, ready: BatchQueue[Batch | None]) -> None:
        """Puts each batch in the backlog, and then None."""
        while True:
            while self._waiting and self._part.has_room:
                self._part.files.append(self._waiting.popleft())
            self._part = await pool.run(partial(self._part.fill, ready.spare_work()))
            batch, self._part.batch = self._part.batch, Batch()
            await ready.put(batch)
            if not (self._part.files or self._waiting):
                break
        await ready.put(None)


@dataclass
class _Part:
    """The next few files, with all that reading them changes, so that another process can do it."""

    files: deque[_File] = field(default_factory=deque)
    position: Position | None = None  # in the first file, once it is begun
    batch: Batch = field(default_factory=Batch)
    counts: Counts = field(default_factory=Counts)

    @property
    def has_room(self) -> bool:
        """Tells whether a batch could hold another file. The rest would cross to the worker for nothing."""
        ahead = sum(file.size for file in self.files) - (self.position.offset if self.position else 0)
        return len(self.files) < _FILES_AT_ONCE and ahead < Batch.max_bytes

    def fill(self, prepare: Preparation | None) -> Self:
        while self.files and not self.batch.is_full:
            file, start = self.files[0], self.position
            try:
                self.position = self._read_more(file)
            except OSError as error:
                self.position = None
                self.reject(file, error.strerror or "it cannot be read")
            reached = self.position.offset if self.position else self.files.popleft().size
            # The offsets in a compressed file run past its size.
            self.counts.bytes_done += min(reached, file.size) - min(start.offset if start else 0, file.size)
        if prepare:
            prepare(self.batch)
        return self

    def _read_more(self, file: _File) -> Position | None:
        """Returns where to go on, or None once the file is done."""
        if not (self.position or file.named or _may_be_a_log(file.path)):
            self.counts.unrelated_files += 1
            return None
        start = self.position or Position(log_files.name_of(file.path))
        position = log_files.read_more(file.path, registry.ALL_FORMATS, start, self.batch, growing=False)
        if not position.version:
            return position
        if position.format:
            self.counts.files += 1
        elif any(record.place == position.path for record in self.batch.unreadable):
            self.counts.failed |= file.named
        elif file.named or (file.size and file.path.suffix in log_files.LINE_SUFFIXES):
            self.reject(file, "it is not a log that Observatory knows" if file.size else "it is empty")
        else:
            self.counts.unrelated_files += 1
        return None

    def reject(self, file: _File, cause: str) -> None:
        self.batch.reject(log_files.name_of(file.path), "", cause)
        self.counts.failed |= file.named


def _may_be_a_log(path: Path) -> bool:
    """Goes by the name, or by a start that looks like JSON, since a copy may have any name."""
    if log_files.is_named_like_a_log(str(path)):
        return True
    with path.open("rb") as stream:
        return decoding.decode(stream.read(64), "replace").lstrip().startswith(("{", "["))
