"""Single hook events, posted on 16 connections."""

from statistics import mean, median

from tests.benchmarks import payloads
from tests.benchmarks.harness import Result, stored_calls
from tests.benchmarks.load import HOOK_ROUTE, post_all

_TURNS_A_ROUND = 4


def run(bench):
    """A machine's speed drifts, so the two servers take short turns and each pair gives one ratio."""
    size, turns = bench.scaled(2000), bench.rounds * _TURNS_A_ROUND
    sessions = [payloads.new_id() for _ in range(20)]
    bodies = payloads.hooks(size * turns, sessions)
    with bench.baseline() as baseline, bench.server() as server:
        for target in (baseline, server):
            post_all(target, HOOK_ROUTE, payloads.hooks(size, ["warm-up"]))
        pairs = [
            [post_all(target, HOOK_ROUTE, bodies[start : start + size]) for target in (baseline, server)]
            for start in range(0, len(bodies), size)
        ]
        assert stored_calls(server, sessions[0]) == payloads.calls_in(bodies, sessions[0])

    bare_rate, bare_cpu = map(median, zip(*(bare for bare, _ in pairs), strict=True))
    rate, cpu = map(median, zip(*(ours for _, ours in pairs), strict=True))
    shares = [ours.per_second / bare.per_second for bare, ours in pairs]
    cost = median(ours.cpu_ms_each / bare.cpu_ms_each for bare, ours in pairs)
    yield Result("Size of an event", f"{mean(map(len, bodies)):,.0f} bytes")
    yield Result("Baseline", f"{bare_rate:,.0f} requests/s, {bare_cpu:.2f} CPU ms each")
    figure = f"{rate:,.0f}/s, {median(shares):.2f} of the baseline ({min(shares):.2f} to {max(shares):.2f})"
    yield Result("Events stored", figure, "at least 0.4", median(shares) >= 0.4)
    yield Result(
        "CPU for an event", f"{cpu:.2f} ms, {cost:.2f} times the baseline", "at most 2.5", cost <= 2.5
    )
