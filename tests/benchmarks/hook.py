"""What an agent waits for each event: the installed hook against one that posts with curl."""

import json
import subprocess
import time
from statistics import median

from tests.benchmarks import payloads
from tests.benchmarks.harness import Result, percentile
from tests.benchmarks.load import HOOK_ROUTE


def installed_command(server):
    server.cli("connect", "claude-code", check=True)
    settings = json.loads((server.home / ".claude/settings.json").read_text())
    return settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"]


def milliseconds(command, payload, env):
    started = time.perf_counter()
    subprocess.run(command, shell=True, input=payload, env=env, capture_output=True, check=True)
    return (time.perf_counter() - started) * 1000


def run(bench):
    bodies = payloads.hooks(bench.scaled(500), [payloads.new_id()])
    ours, curls = [], []
    with bench.baseline() as baseline, bench.server() as server:
        hook = installed_command(server)
        # To the baseline, so that our server's work does not count against curl.
        curl = f"curl -sf -o /dev/null --data-binary @- http://127.0.0.1:{baseline.port}{HOOK_ROUTE}"
        for body in bodies:
            ours.append(milliseconds(hook, body, server.env))
            curls.append(milliseconds(curl, body, server.env))
    stopped = [milliseconds(hook, body, server.env) for body in bodies]

    yield Result("A curl hook", f"{median(curls):.1f} ms, p99 {percentile(curls, 99):.1f} ms")
    for measure, times in (("The hook", ours), ("The hook, server stopped", stopped)):
        ratio = median(times) / median(curls)
        figure = f"{median(times):.1f} ms, p99 {percentile(times, 99):.1f} ms, {ratio:.2f} of curl"
        yield Result(measure, figure, "at most 0.6", ratio <= 0.6)
