from random import Random

import pytest

from feed.domain.commands import effects
from feed.domain.commands.effects import effects_of
from feed.domain.commands.writes import ChangeLevel
from feed.domain.events import Status

PULL = "https://github.com/example/shop/pull/12"


def did(command, output="", status=Status.SUCCESS):
    return effects_of(command, status, output, folder="/code/shop")


@pytest.mark.parametrize(
    ("command", "files"),
    [
        ("sed -i '' 's/a/b/' cart.py tax.py", ["cart.py", "tax.py"]),
        ("cd src && perl -pi -e 's/a/b/' cart.py", ["src/cart.py"]),
        ("cat > src/tax.py <<E\nRATE = 1\nE", ["src/tax.py"]),
        ("echo a | tee -a cart.py >/dev/null", ["cart.py"]),
        ("echo flask >> requirements.txt", ["requirements.txt"]),
        ("cp /tmp/cart.py src/", ["src/cart.py"]),
        ("awk -i inplace '{print}' cart.py", ["cart.py"]),
        ("git mv a.py b.py", ["a.py", "b.py"]),
        ("mv cart.py src/", ["cart.py", "src/cart.py"]),
        ("for name in a.py b.py; do sed -i s/a/b/ $name; done", ["a.py", "b.py"]),
        ("yq -i .port=1 app.yml", ["app.yml"]),
        ("jq . app.json | sponge app.json", ["app.json"]),
        ("sd a b cart.py", ["cart.py"]),
        ("python -c \"open(os.path.join(top, name), 'w')\"", []),
        ("rm -rf tests", ["tests"]),
        ("git checkout -- cart.py", ["cart.py"]),
        ("Set-Content -Path cart.py -Value a", ["cart.py"]),
        ("sed -i s/a/b/ src/*.py", []),
        ("grep -l a -r src | xargs sed -i s/a/b/", []),
        ("find . -name '*.py' -exec sed -i s/a/b/ {} +", []),
        ("python3 - <<E\nPath('src/cart.py').write_text('a')\nE", []),
        ("node -e 'fs.writeFileSync(name, text)'", []),
        ("./generate > src/models.py", ["src/models.py"]),
        ("git apply fix.patch", []),
        ("git rebase main", []),
    ],
)
def test_these_edit_code(command, files):
    effects = did(command)
    assert effects.change is ChangeLevel.CODE
    assert [edit.path for edit in effects.edits] == [f"/code/shop/{name}" for name in files]


@pytest.mark.parametrize(
    ("command", "change"),
    [
        ("echo done >> README.md", ChangeLevel.FILES),
        ("make > build.log", ChangeLevel.POSSIBLY),
        ("make | tee results.xml", ChangeLevel.POSSIBLY),
        ("echo '{}' > .claude/settings.json", ChangeLevel.FILES),
        ("python -c \"open('notes.md', 'w').write('a')\"", ChangeLevel.FILES),
        ("mv notes.md docs/", ChangeLevel.FILES),
        ("[[ $a > $b ]]", ChangeLevel.NOTHING),
        ("rm coverage.xml", ChangeLevel.POSSIBLY),
        ("pip install yaml", ChangeLevel.FILES),
        ("ruff format .", ChangeLevel.FILES),
        ("node - /tmp/a.json <<E\nfs.writeFileSync(process.argv[2], '')\nE", ChangeLevel.POSSIBLY),
        ("./mend.sh", ChangeLevel.POSSIBLY),
        ("rm -rf dist", ChangeLevel.POSSIBLY),
        ("git apply --check fix.patch", ChangeLevel.POSSIBLY),
        ("git stash && make; git stash pop", ChangeLevel.POSSIBLY),
        ("ssh web 'cd app && git pull'", ChangeLevel.POSSIBLY),
        ("cat > /tmp/try.py <<E\nprint(1)\nE", ChangeLevel.NOTHING),
        ("cat package.json 2>/dev/null >&2", ChangeLevel.NOTHING),
        ("sed -n 1,9p cart.py | grep -i 'a > b'", ChangeLevel.NOTHING),
        ("git status && node --version", ChangeLevel.NOTHING),
        ("pytest 2>&1 | tail", ChangeLevel.NOTHING),
    ],
)
def test_these_change_less(command, change):
    assert did(command).change is change


def test_a_step_that_did_nothing_wrote_nothing():
    assert did("git pull", "Already up to date.").change is ChangeLevel.POSSIBLY
    assert (
        did("git switch main && git merge tax", "Fast-forward\n cart.py | 2").change is ChangeLevel.POSSIBLY
    )
    assert not did("make && sed -i s/a/b/ cart.py", status=Status.FAILURE).edits
    assert did("sed -i s/a/b/ cart.py && make", status=Status.FAILURE).edits


def test_a_linter_edits_code_where_it_says_that_it_fixed_some():
    assert did("ruff check --fix", "Found 2 errors (2 fixed, 0 remaining).").change is ChangeLevel.CODE
    assert did("ruff check --fix", "All checks passed!").change is ChangeLevel.FILES


def test_the_order_of_an_edit_and_a_test_run_in_one_line_is_known():
    assert did("pytest && sed -i s/a/b/ cart.py").edits_after_tests
    assert not did("sed -i s/a/b/ cart.py && pytest").edits_after_tests


@pytest.mark.parametrize(
    ("command", "output", "outcomes"),
    [
        ("git commit -am Tax", "[main (root-commit) 5d6e7f8] Tax", [("commit", "5d6e7f8", "Tax")]),
        ("git rebase --continue", "[detached HEAD 5d6e7f8] Tax", [("commit", "5d6e7f8", "Tax")]),
        ("terse git commit -m \"$(cat <<'E'\nTax\n\nWhy\nE\n)\"", "ok", [("commit", "", "Tax")]),
        ("git commit -qm Tax; git log --oneline -1", "5d6e7f8 Tax", [("commit", "5d6e7f8", "Tax")]),
        ("git commit -q --message='Add tax'", "", [("commit", "", "Add tax")]),
        ("git commit -qm'Add tax'", "", [("commit", "", "Add tax")]),
        ("git branch a; gh pr create", f"fatal: 'a' already exists\n{PULL}", [("pull_request", PULL, "")]),
        ("git merge tax", "Merge made by the 'ort' strategy.", [("commit", "", "Merge tax")]),
        ("git commit -m Tax | tail -1", " 1 file changed, 1 insertion(+)", [("commit", "", "Tax")]),
        ("git push -u origin a | tail -1", "branch 'a' set up to track 'origin/a'.", [("push", "", "")]),
        ("git commit -m Tax | tail", "ruff...Failed", []),
        ("git commit -m Tax || true", "nothing to commit, working tree clean", []),
        ("./make-fixture.sh", "[main 5d6e7f8] Initial commit", []),
        ("cd /tmp/trial && git commit -m A", "[main 5d6e7f8] A", []),
        ("git push origin :old", " - [deleted]  old", []),
        ("git push -q", "", [("push", "", "")]),
        ("git push 2>&1 | tail", "To example.com:a/b\n   1a2b3c4..5d6e7f8  main -> main", [("push", "", "")]),
        ("git push | tail -1", " * [new branch]      tax -> tax", [("push", "", "")]),
        ("git push", "Everything up-to-date", []),
        ("git push --dry-run", "To example.com:a/b\n * [new branch]      tax -> tax", []),
        ("git fetch; git push | tail", "From example.com:a/b\n * [new branch]      a -> origin/a", []),
        ("gh pr create --fill", f"Warning: 1 uncommitted change\n{PULL}\n", [("pull_request", PULL, "")]),
        ("gh api repos/a/b/pulls -f title=Tax", f'{{"html_url":"{PULL}"}}', [("pull_request", PULL, "")]),
        ("gh pr create | cat", f'a pull request for branch "tax" already exists:\n{PULL}', []),
        ("gh pr view 12", f"url: {PULL}", []),
    ],
)
def test_outcomes(command, output, outcomes):
    assert list(did(command, output).outcomes) == outcomes


@pytest.mark.parametrize(
    ("command", "polls"),
    [
        ("sleep 30; gh run view 12", True),
        ("until curl -s localhost; do sleep 1; done", True),
        ("tail -n 20 build.log", True),
        ("sleep 2 && npm test", False),
        ("sleep 2 && make", False),
        ("make > build.log; tail build.log", False),
        ("grep -r 'x; sleep 5' src", False),
    ],
)
def test_waiting_for_a_job_is_polling(command, polls):
    assert did(command).polls is polls


def test_any_text_is_read_without_error():
    pieces = [*"\"'`$(){}<>|&;\\\n#= -", "$(", "<<E\n", "\nE\n", " -c ", " -C ", " -- ", " -rf ", "C:"]
    words = "git rm cd bash find sed cp mv ssh pytest stash commit push cat uv run for in checkout"
    pieces += [f" {word} " for word in words.split()]
    random = Random(1)
    for _ in range(3000):
        command = "".join(random.choices(pieces, k=random.randint(1, 14)))
        effects = did(command, command, random.choice(list(Status)))
        assert all(0 <= risk.start < risk.end <= len(command) for risk in effects.risks)


def test_deep_nesting_needs_no_deep_stack():
    assert did("$(" * 20_000 + "(" * 20_000).risks == ()


def test_a_command_that_only_reads_gets_the_same_answer_by_the_long_way(monkeypatch):
    random = Random(1)
    words = ["-i", "-rf", "--fix", "--hard", "test", "a.py", "job.log", "> b.py", "$(pytest)"]
    words += ["2>/dev/null", ">/dev/stderr", "2>$null"]
    readers = [*sorted(effects._READERS), *(f"git {command}" for command in sorted(effects._GIT_READERS))]
    programs = [*readers, "ssh box cat", "xargs sed", "./bin/ls"]
    outputs = ["", "3 passed in 0.1s", "[main 1a2b3c4] Mend the cart", PULL, "Fixed 2 errors"]

    def step():
        return " ".join([random.choice(programs), *random.sample(words, random.randint(0, 2))])

    def answer(command, status, output):
        return effects_of(command, status, output, folder="/code/shop", test_commands=["cat test"])

    calls = [
        (step() + random.choice(["", f" | {step()}", f" && {step()}"]), status, random.choice(outputs))
        for status in list(Status) * 200
    ]
    quickly = [answer(*each) for each in calls]
    monkeypatch.setattr(effects, "_only_reads", lambda step, test_commands: False)
    assert [answer(*each) for each in calls] == quickly
