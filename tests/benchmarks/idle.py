"""Start-up, and the cost of doing nothing with 10,000 log files."""

import time
from statistics import median

from tests.benchmarks import payloads
from tests.benchmarks.harness import Result, cpu_seconds, history_is_loaded, memory_mb
from tests.server import eventually


def run(bench):
    server = bench.installation()
    files = bench.scaled(10_000)
    for _ in range(files):
        payloads.write_transcript(server.home / ".claude" / "projects", calls=1)

    try:
        first_start = _time_to_first_page(server)
        eventually(lambda: history_is_loaded(server), timeout=900)
        restarts = [_time_to_first_page(server) for _ in range(bench.rounds)]
        eventually(lambda: history_is_loaded(server))
        time.sleep(3)
        seconds = max(10, bench.scaled(60))
        cpu_before = cpu_seconds(server.process)
        time.sleep(seconds)
        percent = 100 * (cpu_seconds(server.process) - cpu_before) / seconds
        memory = memory_mb(server.process)
    finally:
        server.stop()

    for measure, start in (("First start", first_start), ("Later starts", median(restarts))):
        yield Result(f"{measure} to first page", f"{start:.2f} s", "at most 2 s", start <= 2)
    yield Result(
        f"Idle CPU with {files:,} log files", f"{percent:.2f}% of a core", "at most 1%", percent <= 1
    )
    yield Result("Idle memory", f"{memory:.0f} MB", "at most 150 MB", memory <= 150)


def _time_to_first_page(server):
    server.stop()
    started = time.perf_counter()
    server.start()
    server.http.get("/").raise_for_status()
    return time.perf_counter() - started
