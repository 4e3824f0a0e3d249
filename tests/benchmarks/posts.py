"""Single hook events, posted on 16 connections."""

from statistics import mean, median

from tests.benchmarks import payloads
from tests.benchmarks.harness import Result, stored_calls
from tests.benchmarks.load import HOOK_ROUTE, post_all


def run(bench):
    ours, bare = [], []
    with bench.baseline() as baseline, bench.server() as server:
        for target in (baseline, server):
            post_all(target, HOOK_ROUTE, payloads.hooks(200, ["warm-up"]))
        for _ in range(bench.rounds):
            sessions = [payloads.new_id() for _ in range(20)]
            bodies = payloads.hooks(bench.scaled(8000), sessions)
            bare.append(post_all(baseline, HOOK_ROUTE, bodies))
            ours.append(post_all(server, HOOK_ROUTE, bodies))
            assert stored_calls(server, sessions[0]) == payloads.calls_in(bodies, sessions[0])

    rate, cpu = map(median, zip(*ours, strict=True))
    bare_rate, bare_cpu = map(median, zip(*bare, strict=True))
    yield Result("Size of an event", f"{mean(map(len, bodies)):,.0f} bytes")
    yield Result("Baseline", f"{bare_rate:,.0f} requests/s, {bare_cpu:.2f} CPU ms each")
    yield Result(
        "Events stored",
        f"{rate:,.0f}/s, {rate / bare_rate:.2f} of the baseline",
        "at least 0.4",
        rate >= 0.4 * bare_rate,
    )
    yield Result(
        "CPU for an event",
        f"{cpu:.2f} ms, {cpu / bare_cpu:.2f} times the baseline",
        "at most 2.5",
        cpu <= 2.5 * bare_cpu,
    )
