"""The server's end of the waiting hook: a socket in the data folder, which only its owner can open.

The hook sends a line of JSON and then its payload. The server closes the connection to hand the prompt back,
sends empty lines while it holds it, and sends {"id", "output"} to answer. The hook confirms that it printed.
"""

import asyncio
import fcntl
import logging
import socket
from collections.abc import Iterator
from contextlib import chdir, closing, suppress
from pathlib import Path

import orjson
from django.conf import settings

from feed.clients import registry
from feed.clients.answering import HookCall, PromptAnswer
from feed.clients.base import BadRecord, Record, count, mapping, required, string
from feed.domain import clock
from feed.domain.events import Kind
from feed.ingest import limits, records
from feed.ingest.processes import table
from observatory.answers import waiting_hook
from observatory.answers.holding import Prompt, held_prompts

_BEAT_SECONDS = 0.5
_PATIENCE_SECONDS = 5

logger = logging.getLogger(__name__)


async def serve() -> None:
    """Runs until it is cancelled. Of several servers on one data folder, the first takes the prompts."""
    folder = settings.OBSERVATORY_HOME
    with (folder / "answers.lock").open("a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return
        await held_prompts.release_left_over()
        with closing(await asyncio.start_unix_server(_attend, sock=_bind(folder))):
            await asyncio.Future()


def _bind(folder: Path) -> socket.socket:
    path = folder / waiting_hook.SOCKET
    path.unlink(missing_ok=True)
    listener = socket.socket(socket.AF_UNIX)
    with chdir(folder):  # a socket's path may be only about 100 bytes long
        listener.bind(path.name)
    path.chmod(0o600)
    return listener


async def _attend(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with closing(writer):
        try:
            async with asyncio.timeout(_PATIENCE_SECONDS):
                header = records.as_record(orjson.loads(await reader.readline()))
                if count(header, "size") > limits.RECORD_BYTES:
                    raise BadRecord(limits.RECORD_TOO_LARGE)
                payload = await reader.readexactly(count(header, "size"))
            await _hold(header, records.as_record(records.parse(payload)), reader, writer)
        except (EOFError, OSError):
            pass  # the hook has given up, or has hung
        except Exception as error:
            logger.warning("A prompt is left to its terminal: %s", records.cause_of(error))


async def _hold(
    header: Record, payload: Record, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
) -> None:
    client = registry.BY_ID.get(required(header, "source"))
    if not (client and client.hooks and (answering := client.answering)):
        raise BadRecord("this client's prompts cannot be answered")
    call = HookCall(payload, mapping(header, "environ"), table.command_of(count(header, "parent")))
    hides_dialog = answering.hides_dialog(call)
    if hides_dialog and not held_prompts.away_until:
        return
    if not await asyncio.to_thread(answering.asks_person, call, _log_lines(payload)):
        return
    [request] = (event for event in client.hooks(payload, clock.now()) if event.kind is Kind.PERMISSION)
    wait_id = required(header, "id")
    last_word = asyncio.create_task(_last_word(reader))

    async def deliver(answer: PromptAnswer) -> bool:
        output = answering.decision(payload, answer)
        writer.write(orjson.dumps({"id": wait_id, "output": output}) + b"\n")
        await asyncio.wait([last_word], timeout=_PATIENCE_SECONDS)
        return last_word.done() and last_word.result() == waiting_hook.PRINTED

    prompt = await asyncio.to_thread(
        Prompt.of, request._replace(id=wait_id), deliver, hides_dialog=hides_dialog
    )
    async with held_prompts.holding(prompt):
        while not last_word.done() and await held_prompts.keeps(prompt):
            writer.write(b"\n")
            await asyncio.wait([last_word], timeout=_BEAT_SECONDS)


async def _last_word(reader: asyncio.StreamReader) -> bytes:
    """Waits for the hook to confirm an answer, or to end."""
    with suppress(ConnectionError):
        return await reader.readline()
    return b""


def _log_lines(payload: Record) -> Iterator[bytes]:
    with suppress(OSError), Path(string(payload, "transcript_path")).open("rb") as log:
        yield from log
