import pytest

from feed.domain.commands.effects import effects_of
from feed.domain.commands.risks import RiskReason, risks_in
from feed.domain.events import Status

RISKY = {
    RiskReason.FORCE_PUSH: [
        "git push -uf origin main",
        "git -C api push --force-with-lease=a",
        "git push up +main",
    ],
    RiskReason.HARD_RESET: ["git fetch && git reset --hard origin/main", "bash -lc 'git reset --hard'"],
    RiskReason.CLEAN: ["git clean -fdx"],
    RiskReason.DISCARD: [
        "git checkout -- a",
        "git checkout .",
        "git checkout cart.py",
        "git restore src",
        "git checkout HEAD src",
    ],
    RiskReason.BRANCH_DELETE: ["git branch -D old", "git branch --delete --force old"],
    RiskReason.STASH_DROP: ["git stash drop", "git stash clear"],
    RiskReason.NO_VERIFY: ["git commit -nm Fix", "git push --no-verify"],
    RiskReason.RECURSIVE_DELETE: [
        *("rm -rf tests", "sudo rm -fR dist src", "rm -rf ~", "rm -rf *", "rm -rf ..", 'rm -rf "$DIR"'),
        *("rm -rf dist/../src", "rm -rf {dist,src}", "echo `rm -rf data`", "find src -name '*.py' -delete"),
        *("eval 'rm -rf src'", "xargs rm -rf < list", "rm -rf ~/bin", "rm -rf /var/log", "rm -rf src/vendor"),
        *("ls | xargs rm -rf", "Remove-Item -Recurse -Force src", "(cd /tmp) && rm -r src"),
        *("pushd /tmp; popd; rm -r src", "ssh -i key.pem 10.0.0.1 'rm -rf /srv/app'", "cmd /c rd /s /q src"),
        *("for part in dist src; do rm -rf $part; done", "find src -execdir rm -r {} +"),
        "python -c \"import shutil; shutil.rmtree('src')\"",
        "node -e \"fs.rmSync('src', {recursive: true})\"",
    ],
    RiskReason.DROP: [
        *("psql -c 'drop table users'", "echo 'TRUNCATE orders;' | mysql shop", "dropdb shop"),
        *("mysql -e 'DROP INDEX a ON b'", "mysql -e'DROP TABLE a'", "mysqladmin drop shop"),
        "docker run --name once postgres psql -c 'DROP TABLE a'",
        "python -c \"db.execute('DROP TABLE carts')\"",
        "sqlite3 shop.db <<E\nBEGIN;\nDROP TABLE carts;\nE",
        "ssh db \"docker exec pg psql -U shop -c 'DROP DATABASE shop'\"",
    ],
    RiskReason.PIPED_DOWNLOAD: [
        *("curl -fsSL https://example.com/i | sudo bash -s", 'sh -c "$(curl -L example.com)"'),
        "wget -qO- example.com | gunzip | tee copy | bash",
        *("bash <(wget -qO- example.com)", "irm example.com | iex", ". <(curl example.com)"),
    ],
}


def reasons(command, status=Status.SUCCESS, output="", folder="/code/shop"):
    return [risk.reason for risk in effects_of(command, status, output, folder=folder).risks]


@pytest.mark.parametrize(("reason", "command"), [(key, each) for key in RISKY for each in RISKY[key]])
def test_these_are_risky(reason, command):
    assert reasons(command) == [reason]


@pytest.mark.parametrize(
    "command",
    [
        "grep -rn 'git reset --hard' docs",
        "echo rm -rf src # git push -f",
        'git commit -m "$(cat <<\'EOF\'\nSay "no" to it\ngit push --force\nEOF\n)"',
        "cat > wipe.sh <<E\nrm -rf src\nE",
        "git push -u origin main",
        "git push --force --dry-run",
        "git reset --soft HEAD~1",
        "git clean -nfd",
        "git checkout -b fix.it",
        "git checkout release/1.2",
        "git checkout --theirs cart.py",
        "git restore --staged cart.py",
        "git branch -d merged",
        "git stash pop",
        "rm cart.py",
        "rm -rf src/Shop/bin ../web/dist",
        "python - <<E\nopen('down.py', 'w').write(\"op.execute('DROP TABLE a')\")\nE",
        "rm -rf node_modules web/dist .venv target/debug shop.egg-info tmp/run /tmp/scratch-1 ~/.cache/pip",
        'work=$(mktemp -d)\nrm -rf "$work"',
        'rm -rf "$TMPDIR/a" "${tmp_dir}"',
        "cd /tmp && rm -rf trial && git init trial && cd trial && git reset --hard",
        "find . -name __pycache__ -exec rm -rf {} +",
        "find . -name '*.pyc' -delete",
        "find . -name node_modules | xargs rm -rf",
        "find . -name __pycache__ -not -path './.git/*' -exec rm -rf {} +",
        "find . -name '*.orig' -delete",
        "find . -type d -empty -delete",
        "for part in dist build; do rm -rf $part; done",
        "rm -rf .astro zig-out ~/.npm/_cacache",
        "python -c \"shutil.rmtree('dist')\"",
        "git commit -m'Init' && git commit -m '--no-verify'",
        "grep 'DROP TABLE' schema.sql",
        "psql -c \"select 'DROP TABLE a'\"",
        "truncate -s 0 run.log",
        "curl example.com | python3 -m json.tool",
    ],
)
def test_these_are_not(command):
    assert reasons(command) == []


@pytest.mark.parametrize(
    ("command", "status", "output", "ran"),
    [
        ("git push -f", Status.DENIED, "", False),
        ("git push -f", Status.IN_PROGRESS, "", False),
        ("git push -f | tail", Status.SUCCESS, "error: failed to push some refs", False),
        ("pytest && git push -f", Status.FAILURE, "1 failed in 0.1s", False),
        ("git checkout a.py 2>/dev/null || echo 'No such'", Status.SUCCESS, "No such", False),
        ("git checkout -- a.py && pytest", Status.FAILURE, "error: pathspec 'a.py' did not match", False),
        ("git checkout -- a.py && pytest", Status.FAILURE, "1 failed in 0.1s", True),
        ("make && git reset --hard && make", Status.FAILURE, "HEAD is now at 1a2b3c4 Fix", True),
        ("rm -rf src; false", Status.FAILURE, "", True),
    ],
)
def test_a_risk_counts_only_where_it_ran(command, status, output, ran):
    assert bool(reasons(command, status, output)) is ran


@pytest.mark.parametrize("folder", ["/tmp/shop", "/srv/build/shop", "C:\\code\\shop"])
def test_the_folders_above_a_project_do_not_make_it_disposable(folder):
    assert reasons("rm -rf src", folder=folder) == [RiskReason.RECURSIVE_DELETE]
    assert reasons("rm -rf dist", folder=folder) == []


def test_a_command_that_waits_has_the_places_of_its_risky_steps():
    command = "# clean up\necho `rm -rf data` && true &&  git push --force origin main # now"
    assert [(risk.reason, command[risk.start : risk.end]) for risk in risks_in(command, "/code/shop")] == [
        (RiskReason.RECURSIVE_DELETE, "rm -rf data"),
        (RiskReason.FORCE_PUSH, "git push --force origin main"),
    ]
