"""The product's settings, in a throw-away home folder: no test may see a real one."""

import atexit
import os
import shutil
import tempfile

_home = tempfile.mkdtemp(prefix="observatory-tests-")
atexit.register(shutil.rmtree, _home, ignore_errors=True)
for _name in list(os.environ):
    if _name.startswith(
        ("XDG_", "OBSERVATORY_", "PROXY_", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME")
    ):
        del os.environ[_name]
os.environ["HOME"] = _home

from observatory.settings import *  # noqa: E402, F403
from observatory.settings import ALLOWED_HOSTS, DATABASES  # noqa: E402

ALLOWED_HOSTS = [*ALLOWED_HOSTS, "testserver"]
# A file, so that the writer's thread shares it.
DATABASES["default"]["TEST"] = {"NAME": f"{_home}/test.sqlite3"}
