"""How a call ended. The OpenAI formats have no field for it, so only a result that says so counts."""

import re

from feed.domain.events import Status
from observatory.gateway import wire

_FAILURE_TEXT = re.compile(
    r"\s*(?:error\s*:|[\w.]+(?:Error|Exception)\s*[:(]|Traceback \(most recent call last\)"
    r"|An error occurred while running the tool|Error executing tool)",
    re.IGNORECASE,
)
_EXIT_CODES = ("exit_code", "exitCode", "returncode")


def status_of(output: str, message: wire.Json) -> Status:
    verdicts = _verdicts(wire.without(message, "status")) + _verdicts(wire.as_object(wire.parse(output)))
    if verdicts:
        return Status.SUCCESS if all(verdicts) else Status.FAILURE
    return Status.FAILURE if _FAILURE_TEXT.match(output[:200]) else Status.UNKNOWN


def _verdicts(fields: wire.Json) -> list[bool]:
    """True for each field that claims success, and False for each that claims failure."""
    verdicts = [fields[name] for name in ("success", "ok") if isinstance(fields.get(name), bool)]
    verdicts += [not fields[name] for name in ("is_error", "isError") if isinstance(fields.get(name), bool)]
    verdicts += [fields[name] == 0 for name in _EXIT_CODES if type(fields.get(name)) is int]
    if fields.get("status") in ("ok", "success", "error"):
        verdicts.append(fields["status"] != "error")
    if fields.get("error"):
        verdicts.append(False)
    return verdicts
