"""The feed in Chromium: from the installed hook to its row, and a tab that stays open."""

import json
import shutil
import subprocess
import time
from statistics import median

from playwright.sync_api import sync_playwright

from tests.benchmarks import payloads
from tests.benchmarks.harness import Result, percentile
from tests.benchmarks.hook import installed_command

EVENTS_A_POST = 100

# A row is visible once the frame after its arrival has been painted.
NOTE_ROWS = """() => {
  window.paintedAt = {};
  document.addEventListener("live:updated", () => {
    const calls = [...document.querySelectorAll(".call")].map((row) => row.dataset.call);
    requestAnimationFrame(() => setTimeout(() => calls.forEach((call) => paintedAt[call] ??= Date.now())));
  });
}"""


def open_session(browser, server, session_id):
    prompt = {"type": "prompt", "session_id": session_id, "id": "first", "text": "Begin"}
    server.http.post("/api/events", json=prompt).raise_for_status()
    page = browser.new_page(viewport={"width": 1440, "height": 900}, bypass_csp=True)
    page.goto(f"{server.url}/sessions/{session_id}")
    page.wait_for_selector('#connection[data-state="live"]')
    return page


def hook_to_row(bench, browser, server):
    session_id = payloads.new_id()
    hook = installed_command(server)
    page = open_session(browser, server, session_id)
    page.evaluate(NOTE_ROWS)
    delays = []
    for body in payloads.hooks(bench.scaled(400), [session_id]):
        payload, fired_at = json.loads(body), time.time() * 1000
        subprocess.run(hook, shell=True, input=body, env=server.env, check=True)
        time.sleep(0.15)
        if payload["hook_event_name"] == "PreToolUse":
            painted = page.wait_for_function("(call) => paintedAt[call]", arg=payload["tool_use_id"])
            delays.append(painted.json_value() - fired_at)
    page.close()
    figure = f"p50 {median(delays):.0f} ms, p99 {percentile(delays, 99):.0f} ms"
    return Result("Hook fired to row visible", figure, "p50 at most 100", median(delays) <= 100)


def long_open_tab(bench, browser, server):
    session_id = payloads.new_id()
    page = open_session(browser, server, session_id)
    tools = page.context.new_cdp_session(page)
    tools.send("Performance.enable", {"timeDomain": "threadTicks"})

    def usage():
        tools.send("HeapProfiler.collectGarbage")
        return {metric["name"]: metric["value"] for metric in tools.send("Performance.getMetrics")["metrics"]}

    tenth = max(1000, bench.scaled(10_000))
    events = payloads.own_events(10 * tenth, [session_id])
    for first in range(0, len(events), tenth):
        before = usage()
        for start in range(first, first + tenth, EVENTS_A_POST):
            batch = events[start : start + EVENTS_A_POST]
            headers = {"Content-Type": "application/x-ndjson"}
            server.http.post("/api/events", content=b"\n".join(batch), headers=headers).raise_for_status()
            last_call = next(record for record in map(json.loads, reversed(batch)) if "tool_name" in record)
            page.locator(f'[data-call="{last_call["id"]}"]').wait_for()
        if first in (tenth, 9 * tenth):
            after = usage()
            cost = (after["TaskDuration"] - before["TaskDuration"]) * 1000 / tenth
            figure = (
                f"{after['Nodes']:,.0f} nodes, {after['JSHeapUsedSize'] / 2**20:.0f} MB, {cost:.2f} ms each"
            )
            yield Result(f"A tab after {first + tenth:,} events", figure)


def run(bench):
    with bench.server() as server, sync_playwright() as playwright:
        flags = ["--disable-background-networking"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        yield hook_to_row(bench, browser, server)
        yield from long_open_tab(bench, browser, server)
