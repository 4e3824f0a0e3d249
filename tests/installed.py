"""Checks an `observatory` command that was installed from a wheel: python -m tests.installed PROGRAM"""

import re
import stat
import sys
import tempfile
from pathlib import Path

from tests.server import Server

HOOK = {
    "hook_event_name": "PreToolUse",
    "session_id": "installed",
    "tool_use_id": "call",
    "tool_name": "Bash",
    "tool_input": {"command": "echo from-the-wheel"},
}
PAGES = ("/", "/sessions", "/sessions/installed", "/search?q=wheel", "/usage", "/ask", "/sources")


def check(server):
    assert server.http.post("/hooks/claude-code", json=HOOK).status_code == 204
    assert "echo from-the-wheel" in server.http.get("/sessions/installed").text
    for path in (*PAGES, "/api/events/schema"):
        page = server.http.get(path)
        assert page.status_code == 200, path
        for asset in re.findall(r'"(/static/[^"]+)"', page.text):
            assert server.http.get(asset).status_code == 200, asset
    assert "URLconf" not in server.http.get("/no-such-page").text, "DEBUG is on"
    assert stat.S_IMODE(server.data.stat().st_mode) == 0o700
    assert stat.S_IMODE((server.data / "secret-key").stat().st_mode) == 0o600
    for command in (["--help"], ["connect", "claude-code"], ["disconnect"]):
        done = server.cli(*command)
        assert done.returncode == 0, done.stderr


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        installed = Server(Path(home))
        installed.program = (sys.argv[1],)
        try:
            installed.start()
            check(installed)
        finally:
            installed.stop()
    print("The installed wheel works.")
