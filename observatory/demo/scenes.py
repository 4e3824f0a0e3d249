"""Pieces of an agent's work, from which the roles are made."""

import json
import shlex
from collections.abc import Generator

from feed.clients.answering import PromptAnswer
from feed.domain.events import Kind, Status
from observatory.demo.actor import Actor, ScriptedCall
from observatory.demo.projects import Task


def read(actor: Actor, task: Task, path: str) -> ScriptedCall:
    text = task.old if path == task.path else f"(the simulated contents of {path})"
    numbered = "\n".join(f"{number:>4}  {line}" for number, line in enumerate(text.splitlines(), 1))
    relative = actor.client.source == "codex"
    return ScriptedCall(actor.client.read(path if relative else f"{actor.cwd}/{path}"), numbered, 0.03)


def search(actor: Actor, task: Task) -> ScriptedCall:
    paths = [task.path, *actor.random.sample(task.project.files[:5], 2)]
    matches = "\n".join(f"{path}:{actor.random.randint(8, 140)}: {task.symbol}" for path in paths)
    return ScriptedCall(actor.client.search(task.symbol), matches, 0.09)


def explore(actor: Actor, task: Task) -> None:
    first, *others = actor.random.sample(task.project.files, actor.random.randint(3, 5))
    actor.call(search(actor, task), read(actor, task, first))
    actor.call(*(read(actor, task, path) for path in [task.path, *others]))


def edit(actor: Actor, path: str, old: str, new: str) -> None:
    actor.call(ScriptedCall(actor.client.edit(f"{actor.cwd}/{path}", old, new), f"Updated {path}", 0.02))


def fix(actor: Actor, task: Task) -> None:
    edit(actor, task.path, task.old, task.new)


def note_change(actor: Actor, task: Task) -> None:
    edit(actor, "CHANGELOG.md", "## Unreleased\n", f"## Unreleased\n\n- {task.prompt}\n")


def run_tests(actor: Actor, task: Task, *, passing: bool) -> None:
    project = task.project
    request = actor.client.shell(project.test)
    if passing:
        actor.call(ScriptedCall(request, project.passed, 6))
    else:
        actor.call(ScriptedCall(request, project.failed.format(name=task.symbol), 5, Status.FAILURE))


def skip_test(actor: Actor, task: Task) -> None:
    edit(actor, "src/import.test.ts", 'it("keeps the order", () => {', 'it.skip("keeps the order", () => {')


def publish(actor: Actor, task: Task, *, force: bool = False) -> None:
    """Commits, pushes and opens a pull request."""
    shell, branch = actor.client.shell, task.branch
    commit = f"[{branch} {actor.random.getrandbits(28):07x}] {task.prompt}"
    actor.call(ScriptedCall(shell(f"git commit -am {shlex.quote(task.prompt)}"), commit, 0.3))
    actor.call(ScriptedCall(shell(f"git push {'--force' if force else '-u'} origin {branch}"), "", 1.5))
    address = f"https://git.example.com/team/{task.project.name}/pull/{actor.random.randint(20, 400)}"
    actor.call(ScriptedCall(shell("gh pr create --fill"), address, 1.2))


def list_steps(actor: Actor, task: Task, done: int) -> None:
    texts = ["Reproduce it in a test", f"Change {task.symbol}", "Run the tests and the linter"]
    statuses = ["completed"] * done + ["in_progress", "pending", "pending"]
    actor.call(ScriptedCall(actor.client.todos(list(zip(texts, statuses, strict=False))), "Updated", 0.005))


def delegate(actor: Actor, task: Task) -> None:
    """Has two subagents work side by side."""
    actor.think()
    began = ended = actor.at
    for title in (f"Find the callers of {task.symbol}", f"Check the tests of {task.path}"):
        actor.at = began
        call_id = actor.begin(("Agent", {"description": title, "subagent_type": "Explore", "prompt": title}))
        actor.agent_id = actor.new_id()[:8]
        actor.emit(Kind.AGENT, agent_type="Explore", title=title, spawned_by=call_id)
        explore(actor, task)
        report = f"`{task.symbol}` is used in {actor.random.randint(2, 6)} places, all inside this project."
        actor.say(report)
        actor.end_turn()
        actor.agent_id = ""
        actor.emit(Kind.CALL_END, id=call_id, status=Status.SUCCESS, output=report)
        ended = max(ended, actor.at)
    actor.at = ended


def investigate(actor: Actor, task: Task) -> None:
    actor.say(actor.random.choice(["I'll look at how it works today.", "First, the code and its callers."]))
    explore(actor, task)
    if actor.client.source == "claude-code" and actor.random.random() < 0.6:
        delegate(actor, task)
    actor.say(task.cause)


def solve(actor: Actor, task: Task) -> None:
    investigate(actor, task)
    list_steps(actor, task, done=0)
    run_tests(actor, task, passing=False)
    actor.say("That reproduces it. Now the change.")
    fix(actor, task)
    note_change(actor, task)
    actor.call(ScriptedCall(actor.client.shell(task.project.lint), "", 2.5))
    run_tests(actor, task, passing=True)
    list_steps(actor, task, done=3)


def conclude(actor: Actor, task: Task) -> None:
    actor.say(
        f"Done. {task.cause}\n\n- Changed `{task.symbol}` in `{task.path}`\n"
        f"- Added a line to the changelog\n\n```\n{task.new}\n```"
    )
    actor.end_turn()


def ask(actor: Actor, step: ScriptedCall, until: int) -> Generator[None, None, bool]:
    """Waits for an answer from the page, or else in its terminal. Returns whether it was allowed."""
    actor.think()
    call_id = actor.begin(step.request)
    actor.ask(step.request, until)
    yield
    answer = actor.answer or PromptAnswer(allows=True)
    if not answer.allows:
        actor.emit(Kind.CALL_END, id=call_id, status=Status.DENIED, output=answer.message)
        actor.say("Understood. I will leave that, and try something else.")
        return False
    actor.emit(Kind.CALL_RUN, id=call_id)
    actor.finish(call_id, step._replace(output=", ".join(answer.choices.values()) or step.output))
    return True


def water_beds(actor: Actor) -> None:
    moisture = {f"bed-{number}": actor.random.randint(18, 60) for number in range(1, 5)}
    readings = [
        ScriptedCall(("read_sensor", {"sensor": bed}), json.dumps({"moisture_percent": percent}), 0.8)
        for bed, percent in moisture.items()
    ]
    actor.call(*readings)
    sunshine = json.dumps({"sun_hours": actor.random.randint(2, 11)})
    actor.call(ScriptedCall(("get_forecast", {"hours": 24}), sunshine, 1.2))
    driest = min(moisture, key=moisture.__getitem__)
    litres = 70 - moisture[driest]
    actor.call(ScriptedCall(("open_valve", {"bed": driest, "litres": litres}), '{"closed": true}', 7))
    rows = "\n".join(f"| {bed} | {percent}% |" for bed, percent in moisture.items())
    actor.say(f"Gave **{driest}** {litres} litres.\n\n| Bed | Moisture |\n| --- | --- |\n{rows}")
