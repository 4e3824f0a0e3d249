from itertools import count
from random import Random

import pytest

from feed.domain import clock
from feed.domain.events import Kind, Status
from feed.store.models import Session, Tombstone
from feed.store.read import board, outcomes
from feed.store.write import writer
from tests import recorded
from tests.events import at, call, event, prompt, start

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def _soon_after(time_machine):
    time_machine.move_to(clock.to_datetime(at(200)), tick=False)


def shell(command, status=Status.SUCCESS, output="", **more):
    return {"tool_name": "Bash", "input": {"command": command, **more}, "status": status, "output": output}


def edit(path="/code/shop/cart.py", status=Status.SUCCESS):
    change = {"file_path": path, "old_string": "a\n", "new_string": "b\nc\n"}
    return {"tool_name": "Edit", "input": change, "status": status}


def read(path, output="same"):
    return {"tool_name": "Read", "input": {"file_path": path}, "output": output}


FAILING = shell("pytest", Status.FAILURE, "1 failed in 0.1s")
PASSING = shell("pytest", output="3 passed in 0.1s")


def run(*steps, finish=False, session_id="s1", **fields):
    fields["session_id"] = session_id
    writer.record([prompt(0, f"Task {session_id}", **fields)])
    seconds = count(1)
    for number, step in enumerate(steps):
        writer.record(call(next(seconds), f"c{number}", **step, **fields))
    if finish:
        writer.record([event(Kind.TURN_END, next(seconds), **fields)])
    return recorded.found(session_id)


def test_three_failures_with_no_edit_between_are_a_loop():
    again = shell("pytest", Status.FAILURE, "1 failed in 0.2s", description="Once more")
    (loop,) = run(FAILING, read("a"), again, FAILING)
    assert (loop.kind, loop.live, loop.message) == ("loop", True, "`pytest` failed 3 times, no edit between")
    assert loop.calls == [("s1", "c0"), ("s1", "c2"), ("s1", "c3")]


def test_a_short_cycle_with_the_same_results_is_a_loop():
    (loop,) = run(*[read("a"), shell("git status")] * 3)
    assert (loop.live, loop.message) == (True, "`Read a`, `git status` ran 3 times with the same results")


@pytest.mark.parametrize("still_running", [0, 1, 5])
def test_the_longest_cycle_is_found_as_it_closes_though_other_calls_run_on(still_running):
    cycles = [read(name) for name in "abcd"] * 3
    assert run(*cycles[:-1]) == []
    writer.record(start(20 + n, f"open {n}", "Read", {"file_path": f"{n}.py"}) for n in range(still_running))
    writer.record(call(30, "last", **cycles[-1]))
    assert liveness() == [("loop", True)]


@pytest.mark.parametrize(
    "failure", [shell("make", Status.FAILURE), shell("pytest | tail", output="1 failed in 1s")]
)
def test_failures_far_apart_are_a_loop(failure):
    between = [[read(f"{letter}{number}") for number in range(10)] for letter in "ab"]
    (loop,) = run(failure, *between[0], failure, *between[1], failure)
    assert loop.calls == [("s1", "c0"), ("s1", "c11"), ("s1", "c22")]


def test_a_call_that_arrives_late_closes_an_earlier_cycle():
    run(*[read("a")] * 5, *(read(f"{number}.py") for number in range(20)))
    writer.record(call(2.5, "late", **read("a")))
    assert liveness() == [("loop", False)]


@pytest.mark.parametrize(
    "steps",
    [
        [shell(f"pytest 2>&1 | tail -{n}", output=f"1 failed in 0.{n}s") for n in "579"],
        [shell(f"sleep {n} && make", Status.FAILURE, f"12:00:0{n} no rule, after {n}ms") for n in "123"],
        [shell("npm ci", Status.FAILURE, f"_logs/2026-12-26T12_0{n}_01_12{n}Z-debug-0.log") for n in "123"],
        [shell("./run", Status.FAILURE, f"(node:4{n}) pid 7{n} gave up after {n}m2.5s") for n in "123"],
        [FAILING, shell("cat package.json 2>/dev/null")] * 3,
        [FAILING, shell("sleep 5")] * 3,
    ],
)
def test_timings_filters_and_pauses_hide_no_loop(steps):
    assert [(one.kind, one.live) for one in run(*steps)] == [("loop", True)]


def test_a_long_loop_keeps_the_time_it_began():
    (loop,) = run(*[FAILING] * 60)
    assert loop.at == at(3)


@pytest.mark.parametrize(
    "steps",
    [
        pytest.param([FAILING, FAILING], id="two failures"),
        pytest.param([edit(), FAILING] * 4, id="edit and test"),
        pytest.param([shell("sed -i s/a/b/ cart.py"), FAILING] * 4, id="edit by shell and test"),
        pytest.param([FAILING, FAILING, PASSING, FAILING], id="a success between"),
        pytest.param([shell(f"pytest {name}", Status.FAILURE) for name in "abc"], id="other arguments"),
        pytest.param([{"tool_name": "BashOutput", "input": {"bash_id": "1"}}] * 9, id="polling a job"),
        pytest.param(
            [shell("sleep 5"), shell("curl -f localhost", Status.FAILURE)] * 4, id="waiting for a server"
        ),
        pytest.param([read("log", str(size)) for size in range(9)], id="changing results"),
        pytest.param([shell("pip install yaml"), FAILING] * 4, id="an install between"),
        pytest.param(
            [step for n in "abc" for step in (shell(f"./mend {n}"), FAILING)], id="other programs between"
        ),
        pytest.param(
            [shell("pytest", Status.FAILURE, f"{n} failed in 0.1s") for n in "963"], id="fewer failures"
        ),
        pytest.param([read("a")] * 3, id="reading a file again"),
        pytest.param(
            [{"tool_name": "Bash", "status": Status.FAILURE}] * 9, id="inputs that are not recorded"
        ),
    ],
)
def test_these_are_no_loop(steps):
    assert run(*steps) == []


@pytest.mark.parametrize("after", [[edit()], [PASSING], [read(name) for name in "abcdefg"]])
def test_a_loop_that_the_agent_left_is_no_longer_live(after):
    assert [(one.kind, one.live) for one in run(FAILING, FAILING, FAILING, *after)] == [("loop", False)]


def test_a_loop_stays_on_record_many_calls_later():
    run(FAILING, FAILING, FAILING, *(read(f"{number}.py") for number in range(30)))
    assert liveness() == [("loop", False)]


def test_a_new_prompt_clears_a_loop():
    run(FAILING, FAILING, FAILING)
    writer.record([prompt(50, "Look at the fixture")])
    assert recorded.found() == []


def test_two_live_sessions_that_edit_one_file_conflict():
    run(edit("cart.py"), session_id="s2")
    (conflict,) = run(edit())
    assert (conflict.kind, conflict.live) == ("conflict", True)
    assert conflict.message == "`cart.py` also edited by “Task s2”"
    assert conflict.calls == [("s1", "c0"), ("s2", "c0")]
    assert [one.kind for one in recorded.found("s2")] == ["conflict"]


def test_a_conflict_keeps_the_time_it_began_and_names_few_rivals():
    for number in range(5):
        run(edit(), edit("tax.py"), session_id=f"other {number}")
    conflicts = run(read("a"), edit(), edit("tax.py"), edit())
    assert [(one.message, one.at) for one in conflicts] == [
        (f"`cart.py` and 1 more also edited by “Task other {number}”", at(2)) for number in range(3)
    ]


@pytest.mark.parametrize(
    ("step", "other"),
    [
        pytest.param(edit("cart.py"), {"cwd": "/code/shop-worktree"}, id="another worktree"),
        pytest.param(edit(), {"machine": "build-box"}, id="another machine"),
        pytest.param(edit(status=Status.FAILURE), {}, id="a failed edit"),
        pytest.param(read("/code/shop/cart.py"), {}, id="a read"),
    ],
)
def test_these_are_no_conflict(step, other):
    run(step, session_id="s2", **other)
    assert run(edit()) == []


def turn(seconds, *steps, length=None, **fields):
    """A prompt and calls a second apart. It ends after `length` seconds, if that is given."""
    events = [prompt(seconds, f"Task at {seconds}", **fields)]
    for second, step in enumerate(steps, seconds + 1):
        events += call(second, f"c{second}", **step, **fields)
    writer.record(events + ([event(Kind.TURN_END, seconds + length, **fields)] if length else []))


def liveness(key="s1"):
    return [(one.kind, one.live) for one in recorded.found(key)]


@pytest.mark.parametrize("length", [5, None], ids=["with an end", "without"])
def test_edits_in_turns_that_follow_one_another_are_no_conflict(length):
    turn(0, edit(), length=length)
    turn(10, edit(), session_id="s2")
    turn(20, read("a"))
    assert liveness() == liveness("s2") == []


def test_a_conflict_stays_on_record_after_the_turn():
    turn(10, edit(), session_id="s2")
    turn(0, edit(), length=30)
    assert liveness() == liveness("s2") == [("conflict", False)]


def test_a_write_by_a_command_conflicts_and_so_do_windows_paths():
    turn(0, edit("c:\\Code\\Shop\\cart.py"), cwd="c:\\Code\\Shop")
    turn(10, shell("sed -i s/a/b/ cart.py"), session_id="s2", cwd="C:\\code\\shop")
    assert liveness() == [("conflict", True)]


@pytest.mark.parametrize(
    ("first", "ends_at", "conflicts"),
    [("a1", 50, [("conflict", False)]), ("a1", 5, []), ("", 50, [])],
    ids=["side by side", "one after the other", "an agent and its subagent"],
)
def test_subagents_conflict_only_side_by_side(first, ends_at, conflicts):
    writer.record(
        [prompt(0), *call(1, "c1", **edit(), agent_id=first), *call(9, "c2", **edit(), agent_id="a2")]
    )
    writer.record([event(Kind.TURN_END, ends_at, agent_id=first)])
    assert liveness() == conflicts


def test_only_a_new_file_brings_a_dismissed_conflict_back():
    def needs_you():
        return [bool(line.reasons) for line in board.lines([recorded.session()])]

    turn(0, edit())
    turn(10, edit(), edit("tax.py"), session_id="s2")
    Session.objects.update(dismissed_at=at(20))
    writer.record(call(30, "again", **edit()))
    assert needs_you() == [False]
    writer.record(call(40, "new", **edit("tax.py")))
    assert needs_you() == [True]


WEB_PASSING = shell("cd web && npm test", output="Tests: 5 passed, 5 total")
REFUSED_COMMIT = shell("git commit -m Tax", Status.FAILURE, "1 failed in 0.1s")
ONE_PASSING = shell("pytest -k total", output="1 passed in 0.1s")


@pytest.mark.parametrize(
    ("steps", "verdict", "kinds"),
    [
        ([edit(), PASSING], "pass", []),
        ([FAILING, edit(), PASSING], "pass", []),
        ([FAILING, PASSING], "pass", []),
        ([edit(), FAILING], "fail", ["failing_tests"]),
        ([edit(), shell("pytest | tail", output="1 failed in 0.1s")], "fail", ["failing_tests"]),
        ([edit(), shell("pytest | tail -0")], "unknown", []),
        ([PASSING, shell("pytest | grep FAIL")], "pass", []),
        ([PASSING, edit()], "stale", ["untested_edits"]),
        ([FAILING, edit()], "stale", ["failing_tests", "untested_edits"]),
        ([PASSING, edit("../lib/tax.py")], "stale", ["untested_edits"]),
        ([shell("pytest && sed -i s/a/b/ cart.py")], "stale", ["untested_edits"]),
        ([shell("sed -i s/a/b/ cart.py && pytest")], "pass", []),
        ([PASSING, edit(status=Status.FAILURE)], "pass", []),
        ([PASSING, edit("README.md"), edit("/tmp/try.py")], "pass", []),
        ([FAILING, WEB_PASSING], "fail", ["failing_tests"]),
        ([FAILING, edit(), WEB_PASSING], "stale", ["failing_tests", "untested_edits"]),
        ([FAILING, shell("make test", output="3 passed in 0.1s\nTests: 5 passed, 5 total")], "pass", []),
        (
            [shell("npm test", Status.FAILURE, "1 test failed."), shell("npm test", output="3 passing (1s)")],
            "pass",
            [],
        ),
        ([PASSING, REFUSED_COMMIT, shell("git commit -m Tax")], "pass", []),
        ([PASSING, REFUSED_COMMIT, shell("git commit -nm Tax")], "fail", ["failing_tests", "risky_command"]),
        ([FAILING, ONE_PASSING], "fail", ["failing_tests"]),
        ([FAILING, edit(), ONE_PASSING], "pass", []),
        ([shell("npm test", Status.FAILURE, "no display"), PASSING], "pass", []),
        ([edit(), shell("pytest", output="Started job 1", run_in_background=True)], "unknown", []),
        ([edit()], "none", []),
    ],
)
def test_the_verdict_at_the_finish(steps, verdict, kinds):
    assert [one.kind for one in run(*steps, finish=True)] == kinds
    assert recorded.session().verdict == verdict


def test_a_skip_is_a_finding_until_it_is_taken_out():
    def change(old, new):
        return {
            "tool_name": "Edit",
            "input": {"file_path": "test_cart.py", "old_string": old, "new_string": new},
        }

    (found,) = run(change("def test():", "@pytest.mark.skip\ndef test():"))
    assert (found.kind, found.message) == ("skipped_tests", "1 skip added to `test_cart.py`")
    writer.record(call(9, "undo", **change("@pytest.mark.skip\ndef test():", "def test():")))
    assert recorded.found() == []


def test_risky_commands_are_findings_that_need_nobody():
    found = run(shell("git push -f"), shell("ls && rm -rf tests"), shell("git push -f up"))
    assert [(one.kind, one.message, one.live) for one in found] == [
        ("risky_command", "Force push: `git push -f up` and 1 more", False),
        ("risky_command", "Recursive delete: `rm -rf tests`", False),
    ]


@pytest.mark.parametrize(
    ("options", "kept"), [(["", "", "--amend"], [0, 2]), (["--amend", "--amend", ""], [1, 2])]
)
def test_an_amended_commit_takes_the_place_of_the_one_before(options, kept):
    run(*(shell(f"git commit {option}", output=f"[main abcdef{n}] Tax") for n, option in enumerate(options)))
    session = recorded.session()
    commits = outcomes.of_sessions([session])[session.pk].commits
    assert [made.name for made in commits] == [f"abcdef{n}" for n in kept]
    assert session.commit_count == 2


def test_what_calls_did_is_the_same_in_any_order_and_after_a_rebuild():
    steps = [FAILING, edit("cart.py"), shell("rm -rf old"), PASSING, shell("git commit -m A && git push")]
    steps += [
        shell("gh pr create", output="https://example.com/a/b/pull/1"),
        shell("echo 1 > /tmp/shop/a.py"),
    ]
    events = [one for n, step in enumerate(steps, 1) for one in call(n, f"c{n}", **step, cwd="")]
    events.append(prompt(0, cwd="/tmp/shop"))
    writer.record(events)
    expected = recorded.everything()
    assert (expected["session"]["edited_after_tests"], len(expected["outcomes"])) == (True, 3)
    writer.rebuild("s1")
    assert recorded.everything() == expected
    for seed in range(5):
        writer.remove("s1")
        Tombstone.objects.all().delete()
        for one in Random(seed).sample(events, len(events)):
            writer.record([one])
        assert recorded.everything() == expected


def test_failing_tests_are_no_finding_while_the_agent_works():
    assert run(FAILING, edit()) == []


def test_files_count_once_and_lines_add_up():
    run(edit(), edit("cart.py"), edit("tax.py"), edit("never.py", Status.DENIED))
    session = recorded.session()
    assert (session.files_changed, session.lines_added, session.lines_removed) == (2, 6, 3)


@pytest.mark.parametrize(
    ("source", "shell_tool", "write_tool", "written"),
    [
        ("opencode", "bash", "write", {"filePath": "/code/shop/cart.py", "content": "a"}),
        ("copilot-cli", "bash", "create", {"path": "/code/shop/cart.py", "file_text": "a"}),
        ("pi", "bash", "write", {"path": "cart.py", "content": "a"}),
        ("qwen-code", "run_shell_command", "write_file", {"file_path": "/code/shop/cart.py", "content": "a"}),
    ],
)
def test_each_clients_own_tools_give_findings(source, shell_tool, write_tool, written):
    steps = (FAILING, PASSING, shell("git push --force"))
    failing, passing, forced = (step | {"tool_name": shell_tool} for step in steps)
    write = {"tool_name": write_tool, "input": written}
    [loop] = run(failing, failing, failing, source=source, session_id="looping")
    assert loop.message == "`pytest` failed 3 times, no edit between"
    found = run(forced, passing, write, finish=True, source=source)
    assert {one.kind for one in found} == {"risky_command", "untested_edits"}
