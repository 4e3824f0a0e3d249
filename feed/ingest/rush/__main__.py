"""The writer process. Its standard input is a socket to the server; it ends when that closes."""

import gc
import socket
from contextlib import suppress

import django

from feed.ingest.rush import messages

_MOST_BYTES = 2**20  # taken at once, which bounds a transaction


def main() -> None:
    django.setup()
    from feed.store.group_commit import Committer, StoreUnavailable

    gc.freeze()
    gc.set_threshold(20_000)  # a transaction makes many objects and hardly a cycle
    committer = Committer()
    received = bytearray()
    with socket.socket(fileno=0) as server, suppress(ConnectionError):
        server.sendall(messages.pack([]))  # ready
        while data := server.recv(_MOST_BYTES):
            received += data
            if jobs := [job for message in messages.take_whole(received) for job in message]:
                faults = committer.commit(jobs)
                # Any other fault may not survive pickling. The server meets it again in its own thread.
                outcomes = [
                    fault if isinstance(fault, StoreUnavailable) else fault is None for fault in faults
                ]
                server.sendall(messages.pack(outcomes))


main()
