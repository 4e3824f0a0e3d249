"""One open page: what it watches, and how far behind it is."""

from collections import deque
from collections.abc import Awaitable, Callable

from feed.live.frames import Watch

# Daphne buffers without limit, so a page that does not keep up is sent nothing until it has.
MOST_UNACKNOWLEDGED = 2_000_000  # characters
# Daphne refuses a message of over 1 MiB, and a character takes up to four bytes.
LONGEST_MESSAGE = 200_000


class Viewer:
    def __init__(self, send: Callable[[str], Awaitable[None]]) -> None:
        self.watch = Watch(session_id=None, since=None)
        self._send = send
        self._acknowledged = 0  # messages
        self._sizes: deque[int] = deque()  # of the messages sent after those
        self._unacknowledged = 0

    @property
    def is_behind(self) -> bool:
        return self._unacknowledged > MOST_UNACKNOWLEDGED

    def acknowledge(self, messages: int) -> None:
        """The page has dealt with this many messages since it connected."""
        while self._acknowledged < messages and self._sizes:
            self._unacknowledged -= self._sizes.popleft()
            self._acknowledged += 1

    async def send(self, frame: str) -> None:
        for start in range(0, len(frame), LONGEST_MESSAGE):
            message = frame[start : start + LONGEST_MESSAGE]
            self._sizes.append(len(message))
            self._unacknowledged += len(message)
            await self._send(message)
