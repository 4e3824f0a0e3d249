"""The chain runner's own cost, with a model and a tool that answer at once."""

import asyncio
import logging
import time
from statistics import median

from observatory.ask import Result as ToolResult
from observatory.ask import Runner, Tool
from tests.benchmarks.harness import Result
from tests.upstream import call

LENGTHS = (1, 5, 20, 100)
SCHEMA = {
    "type": "object",
    "properties": {"query": {"type": "string", "minLength": 1}},
    "required": ["query"],
}
FOUND = {
    "matches": [{"link": f"/sessions/{n}", "text": "word " * 90} for n in range(8)]
}  # the largest result


async def search(arguments):
    return ToolResult(FOUND)


async def model(messages, tools):
    if len(messages) < 2 * int(messages[0]["content"]):
        yield {"role": "assistant", "tool_calls": [call("search", {"query": f"word {len(messages)}"})]}
    else:
        yield "Done."


async def milliseconds_a_step(runner, length, runs):
    times = []
    for _ in range(runs):
        started = time.perf_counter()
        *_, answer = [event async for event in runner.run([{"role": "user", "content": str(length)}])]
        times.append((time.perf_counter() - started) * 1000 / length)
        assert (len(answer.steps), answer.stop_reason) == (length, "")
    return median(times)


def run(bench):
    logger = logging.getLogger("observatory.ask")
    logger.setLevel(logging.INFO)
    logger.addHandler(logging.FileHandler(bench.folder / "runner.log"))
    tool = Tool(id="search", description="Searches.", schema=SCHEMA, run=search)
    runner = Runner(model, [tool], max_chain_length=max(LENGTHS))
    costs = {n: asyncio.run(milliseconds_a_step(runner, n, bench.scaled(100))) for n in LENGTHS}

    for length, cost in costs.items():
        yield Result(f"A chain of {length}", f"{cost:.2f} ms a step", "at most 20 ms", cost <= 20)
    growth = costs[100] / costs[5]
    yield Result(
        "A step of 100 against a step of 5", f"{growth:.2f} times", "linear: at most 1.5", growth <= 1.5
    )
