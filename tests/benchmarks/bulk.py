"""Events that come many at a time: a full spool, and NDJSON."""

import os
import time
from statistics import median

from tests.benchmarks import payloads
from tests.benchmarks.harness import Result, stored_calls
from tests.benchmarks.load import HOOK_ROUTE, post_all

_LINES_PER_REQUEST = 1000


def run(bench):
    count = bench.scaled(20_000)
    bare, spool, ndjson = [], [], []
    with bench.baseline() as baseline, bench.server() as server:
        for target in (baseline, server):
            post_all(target, HOOK_ROUTE, payloads.hooks(200, ["warm-up"]))
        for _ in range(bench.rounds):
            bare.append(post_all(baseline, HOOK_ROUTE, payloads.hooks(count // 4, ["bare"])).per_second)
            spool.append(_spool_rate(server, count))
            ndjson.append(_ndjson_rate(server, count))

    yield Result("Baseline", f"{median(bare):,.0f} requests/s")
    for measure, rates in (("Events stored from the spool", spool), ("Events stored from NDJSON", ndjson)):
        ratio = median(rates) / median(bare)
        yield Result(
            measure, f"{median(rates):,.0f}/s, {ratio:.2f} times the baseline", "at least 3", ratio >= 3
        )


def _spool_rate(server, count):
    """From the moment that a full spool appears until it is empty."""
    sessions = [payloads.new_id() for _ in range(20)]
    bodies = payloads.hooks(count, sessions)
    full, spool = server.data / "full-spool", server.data / "spool"
    full.mkdir()
    first = time.time_ns() - count * 10**6
    for number, body in enumerate(bodies):
        path = full / f"claude-code.{number}.json"
        path.write_bytes(body)
        os.utime(path, ns=(first + number * 10**6,) * 2)

    full.replace(spool)
    started = time.perf_counter()
    while (spool / path.name).exists():
        time.sleep(0.005)
    seconds = time.perf_counter() - started
    assert stored_calls(server, sessions[0]) == payloads.calls_in(bodies, sessions[0])
    return count / seconds


def _ndjson_rate(server, count):
    sessions = [payloads.new_id() for _ in range(20)]
    lines = payloads.own_events(count, sessions)
    bodies = [b"\n".join(lines[n : n + _LINES_PER_REQUEST]) for n in range(0, count, _LINES_PER_REQUEST)]
    load = post_all(server, "/api/events", bodies, connections=1)
    started = sum(sessions[0].encode() in line and b'"in_progress"' in line for line in lines)
    assert stored_calls(server, sessions[0]) == started
    return load.per_second * count / len(bodies)
