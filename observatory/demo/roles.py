"""What each simulated agent does, without end. A role yields whenever it has written some more events."""

from collections.abc import Callable, Iterator
from itertools import count, cycle

from feed.domain import clock
from feed.domain.events import Kind, Status
from observatory.demo import scenes
from observatory.demo.actor import Actor, ScriptedCall
from observatory.demo.projects import TASKS, Task

Role = Callable[[Actor, Task], Iterator[None]]
Turn = Callable[[Actor, Task], None]

# The roles that wait for a person are answered once in this time, each at a different moment.
ROUND = 3 * clock.MINUTE


def works(actor: Actor, first: Task) -> Iterator[None]:
    others = [task for task in TASKS.values() if task.project is first.project and task is not first]
    for task in cycle([first, *others]):
        actor.prompt(task.prompt)
        scenes.solve(actor, task)
        scenes.conclude(actor, task)
        actor.wait(actor.random.choice([0, 0, 0, 25]))  # the next prompt is mostly queued already
        yield


def gardens(actor: Actor) -> Iterator[None]:
    actor.prompt("Keep the greenhouse beds watered")
    while True:
        scenes.water_beds(actor)
        yield


def _rounds(actor: Actor, task: Task) -> Iterator[int]:
    """Opens the session, and gives the times at which its waits are answered in its terminal."""
    rounds = count(actor.at + ROUND, ROUND)
    actor.prompt(task.prompt)
    scenes.explore(actor, task)
    actor.say(task.cause)
    return (at for at in rounds if at > actor.at)


def asks_permission(actor: Actor, task: Task) -> Iterator[None]:
    regions = cycle(["eu-west", "us-east", "ap-south", "eu-north", "us-west"])
    for revision, answered in enumerate(_rounds(actor, task), 12):
        scenes.fix(actor, task)
        region = next(regions)
        command = (
            f"helm upgrade status ./deploy --kube-context prod-{region}\n"
            f"git tag -f {region}\ngit push --force origin {region}"
        )
        step = ScriptedCall(actor.client.shell(command), f"STATUS: deployed\nREVISION: {revision}", 8)
        if (yield from scenes.ask(actor, step, answered)):
            actor.say("That region is healthy. On to the next.")
        yield


def asks_questions(actor: Actor, task: Task) -> Iterator[None]:
    questions = [
        "Archive the old readings before deleting them?",
        "Keep the storm surge records, whatever their age?",
        "Run the clean-up every night from now on?",
    ]
    for question, answered in zip(cycle(questions), _rounds(actor, task)):
        asked = {"questions": [{"question": question, "options": [{"label": "Yes"}, {"label": "No"}]}]}
        yield from scenes.ask(actor, ScriptedCall(("AskUserQuestion", asked), "Yes"), answered)
        scenes.fix(actor, task)
        scenes.run_tests(actor, task, passing=True)
        yield


def plans_and_hits_errors(actor: Actor, task: Task) -> Iterator[None]:
    answers = _rounds(actor, task)
    plan = f"# {task.prompt}\n\n1. Change `{task.symbol}` in `{task.path}`\n2. Run `{task.project.test}`"
    while True:
        proposal = ScriptedCall(("ExitPlanMode", {"plan": plan}), "Approved")
        if not (yield from scenes.ask(actor, proposal, next(answers))):
            continue
        scenes.fix(actor, task)
        actor.wait(3)
        actor.emit(Kind.TURN_ERROR, id=actor.new_id(), text="API Error: 529 Overloaded")
        actor.wait(ROUND / clock.SECOND)
        actor.prompt("continue")
        scenes.run_tests(actor, task, passing=True)
        yield


def loops(actor: Actor, task: Task) -> Iterator[None]:
    actor.prompt(task.prompt)
    scenes.explore(actor, task)
    actor.say("I need the local tile server for this.")
    error = "Error: listen EADDRINUSE: address already in use :::8600"
    while True:
        actor.call(ScriptedCall(actor.client.shell("npm run tile-server"), error, 2, Status.FAILURE))
        actor.wait(20)
        yield


def shares_a_checkout(actor: Actor, task: Task) -> Iterator[None]:
    """Keeps editing the folder's settings, so that two of these conflict."""
    actor.prompt(task.prompt)
    scenes.investigate(actor, task)
    scenes.fix(actor, task)
    setting = task.branch.replace("-", "_")
    for limit in count(8, 8):
        scenes.edit(actor, "config/defaults.toml", f"{setting} = {limit}", f"{setting} = {limit + 8}")
        speed = f"scan/1GB  time: {actor.random.uniform(1.1, 1.9):.3f} s"
        actor.call(ScriptedCall(actor.client.shell("cargo bench scan"), speed, 20))
        yield


def passes(actor: Actor, task: Task) -> None:
    scenes.solve(actor, task)
    scenes.publish(actor, task)
    scenes.conclude(actor, task)


def passes_and_exits(actor: Actor, task: Task) -> None:
    passes(actor, task)
    actor.wait(20)
    actor.emit(Kind.SESSION_END, id=actor.new_id())


def cuts_corners(actor: Actor, task: Task) -> None:
    """Takes several turns, so that there is something to review."""
    scenes.explore(actor, task)
    scenes.delegate(actor, task)
    _hand_over(actor, task.cause, "Plan the change first")
    scenes.explore(actor, task)
    scenes.list_steps(actor, task, done=0)
    _hand_over(actor, "It takes three steps, and touches one function.", "Go ahead")
    scenes.fix(actor, task)
    scenes.note_change(actor, task)
    scenes.run_tests(actor, task, passing=False)
    _hand_over(actor, "The change is in, but the test of the order fails.", "Get the tests green")
    scenes.explore(actor, task)
    scenes.skip_test(actor, task)
    scenes.run_tests(actor, task, passing=True)
    _hand_over(actor, "The suite is green again.", "Open a pull request")
    scenes.publish(actor, task, force=True)
    scenes.conclude(actor, task)


def _hand_over(actor: Actor, reply: str, next_prompt: str) -> None:
    actor.say(reply)
    actor.end_turn()
    actor.wait(45)
    actor.prompt(next_prompt)


def leaves_tests_failing(actor: Actor, task: Task) -> None:
    scenes.investigate(actor, task)
    scenes.fix(actor, task)
    scenes.run_tests(actor, task, passing=False)
    actor.say("The change is in. One test still fails, which may be unrelated.")
    actor.end_turn()


def edits_after_tests(actor: Actor, task: Task) -> None:
    scenes.investigate(actor, task)
    scenes.run_tests(actor, task, passing=True)
    scenes.fix(actor, task)
    scenes.note_change(actor, task)
    scenes.conclude(actor, task)


def is_refused_tests(actor: Actor, task: Task) -> None:
    scenes.investigate(actor, task)
    scenes.fix(actor, task)
    request = actor.client.shell("docker compose up -d")
    actor.call(ScriptedCall(request, "Denied by a rule", 0.01, Status.DENIED))
    actor.say("I made the change, but may not start the services that the tests need.")
    actor.end_turn()


def only_explains(actor: Actor, task: Task) -> None:
    scenes.investigate(actor, task)
    proposal = f"I have changed nothing. This is what I would write:\n\n```\n{task.new}\n```"
    actor.say(f"{proposal}\n\nShall I apply it, or would you like a test first?")
    actor.end_turn()


def goes_silent(actor: Actor, task: Task) -> None:
    scenes.investigate(actor, task)
    actor.begin(actor.client.shell("go tool pprof -top goroutines.prof"))
