"""What benchmarks share: the two servers, and a view of a process from outside."""

import os
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from tests.server import Server, eventually, free_port
from tests.services import Postgres


class Result(NamedTuple):
    measure: str
    figure: str
    target: str = ""
    met: bool | None = None


class Baseline(NamedTuple):
    process: subprocess.Popen
    port: int


@dataclass(frozen=True)
class Bench:
    program: Path
    folder: Path  # removed when the benchmark ends
    scale: float
    rounds: int
    import_mb: int | None
    postgres: Postgres | None

    def scaled(self, count):
        return max(1, round(count * self.scale))

    def installation(self, **env):
        """The measured program with an empty home folder, not yet started."""
        if self.postgres:
            env["OBSERVATORY_DATABASE_URL"] = self.postgres.new_database()
        server = Server(Path(tempfile.mkdtemp(dir=self.folder)), **env)
        server.program = (str(self.program),)
        return server

    @contextmanager
    def server(self, *flags, **env):
        server = self.installation(**env)
        try:
            server.start(*flags)
            yield server
        finally:
            server.stop()

    @contextmanager
    def baseline(self):
        """`bare_app` under plain Daphne."""
        port = free_port()
        command = [sys.executable, "-m", "daphne", "-v0", "-b", "127.0.0.1", "-p", str(port)]
        process = subprocess.Popen([*command, "bare_app:application"], cwd=Path(__file__).parent)
        try:
            eventually(lambda: is_listening(port))
            yield Baseline(process, port)
        finally:
            process.kill()
            process.wait()


def is_listening(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False


def _family(process):
    """The /proc folders of a process and of its writer process, if it has one now."""
    own = Path(f"/proc/{process.pid}")
    children = (own / f"task/{process.pid}/children").read_text().split()
    return [own, *(Path(f"/proc/{child}") for child in children)]


def cpu_seconds(process):
    """With that of its children, running or ended."""
    ticks = 0
    for folder in _family(process):
        with suppress(FileNotFoundError, ProcessLookupError):
            ticks += sum(map(int, (folder / "stat").read_text().rpartition(")")[2].split()[11:15]))
    return ticks / os.sysconf("SC_CLK_TCK")


def memory_mb(process, *, peak=False):
    label = "VmHWM:" if peak else "VmRSS:"
    kilobytes = 0
    for folder in _family(process):
        with suppress(FileNotFoundError, ProcessLookupError, IndexError):  # it has just ended
            kilobytes += int((folder / "status").read_text().partition(label)[2].split()[0])
    return kilobytes / 1024


def percentile(values, percent):
    return sorted(values)[min(len(values) - 1, len(values) * percent // 100)]


def history_is_loaded(server):
    return "observatory_history_files_left 0.0" in server.http.get("/metrics").text


def stored_calls(server, session_id):
    """Counts through the API, so that no figure rests on events that were not stored."""
    count, query = 0, {"limit": 1000}
    while True:
        page = server.http.get(f"/api/sessions/{session_id}/calls", params=query).raise_for_status().json()
        count += len(page["calls"])
        if not page["next"]:
            return count
        query["cursor"] = page["next"]
