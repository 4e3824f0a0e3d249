"""The hook script: where it lives, how a client calls it, and what it has left in the spool."""

import os
import shlex
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from feed.ingest import spool
from observatory.connect import files

SPOOL_LIMIT_MB = 100  # `limit_kb` in the script

_NAME = "observatory-hook.sh"
_ORIGINAL = Path(__file__).with_name(_NAME)


@dataclass(frozen=True)
class Spool:
    folder: Path
    events: int
    size: int
    oldest_at: int | None
    is_full: bool


def script(data_folder: Path) -> Path:
    return data_folder / _NAME


def command(data_folder: Path, source: str) -> str:
    """Means the same in sh, bash, zsh and fish, since Codex runs it in the user's own shell.

    `exec` saves a process. `cat` is reached only once the data folder is gone.
    """
    path = shlex.quote(str(script(data_folder)))
    return f"test -r {path} && exec /bin/sh {path} {source}; cat >/dev/null"


def is_ours(handler: object) -> bool:
    """Whichever data folder it names."""
    line = handler.get("command") if isinstance(handler, dict) else None
    return isinstance(line, str) and f"/{_NAME}" in line


def is_installed(data_folder: Path) -> bool:
    try:
        return script(data_folder).read_bytes() == _ORIGINAL.read_bytes()
    except OSError:
        return False


def install(data_folder: Path) -> None:
    """A copy, so that the clients' settings outlive an upgrade, a move or an uninstall of the package."""
    spool.folder(data_folder).mkdir(mode=0o700, exist_ok=True)
    files.replace(script(data_folder), _ORIGINAL.read_bytes())


def measure_spool(data_folder: Path) -> Spool:
    folder = spool.folder(data_folder)
    payloads = {}
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.name.endswith(".json"):
                with suppress(FileNotFoundError):  # the server has just taken it
                    payloads[entry.name] = entry.stat()
    paused_until = ""
    with suppress(OSError):
        paused_until = (data_folder / "spool.full").read_text(errors="replace").strip()
    return Spool(
        folder=folder,
        events=len(payloads),
        size=sum(stat.st_size for stat in payloads.values()),
        oldest_at=min((stat.st_mtime_ns // 1000 for stat in payloads.values()), default=None),
        is_full=paused_until in payloads,
    )
