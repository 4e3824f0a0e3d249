"""What the server and its writer process send each other: pickles, each after its length."""

import pickle
from typing import Any

_LENGTH_BYTES = 4


def pack(message: object) -> bytes:
    data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return len(data).to_bytes(_LENGTH_BYTES) + data


def take_whole(received: bytearray) -> list[Any]:
    """Removes the complete messages from the front of `received`."""
    messages = []
    while len(received) >= (end := _LENGTH_BYTES + int.from_bytes(received[:_LENGTH_BYTES])):
        messages.append(pickle.loads(received[_LENGTH_BYTES:end]))
        del received[:end]
    return messages
