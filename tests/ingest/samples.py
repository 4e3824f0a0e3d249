"""The smallest records that make one call each, and a way to see which calls arrived."""

import json
import time
import uuid
from datetime import UTC, datetime

from tests.server import eventually

# Not a fixed date, which retention would one day remove.
YESTERDAY = int(time.time()) - 86_400
YESTERDAY_ISO = datetime.fromtimestamp(YESTERDAY, UTC).strftime("%Y-%m-%dT%H:%M:%S.000Z")


def new_session():
    return str(uuid.uuid4())


def hook(session, call_id, output="ok"):
    return {
        "session_id": session,
        "cwd": "/code/shop",
        "hook_event_name": "PostToolUse",
        "tool_name": "Bash",
        "tool_input": {"command": f"echo {call_id}"},
        "tool_response": {"stdout": output, "stderr": ""},
        "tool_use_id": call_id,
    }


def own_event(session, call_id, output="ok"):
    return {
        "type": "tool_call",
        "session_id": session,
        "id": call_id,
        "time": YESTERDAY_ISO,
        "tool_name": "Bash",
        "status": "success",
        "output": output,
    }


def transcript_record(session, call_id, command="ls"):
    block = {"type": "tool_use", "id": call_id, "name": "Bash", "input": {"command": command}}
    return {
        "type": "assistant",
        "parentUuid": None,
        "uuid": f"uuid-{call_id}",
        "sessionId": session,
        "cwd": "/code/shop",
        "timestamp": YESTERDAY_ISO,
        "message": {"id": f"msg-{call_id}", "role": "assistant", "content": [block]},
    }


def line(record):
    return json.dumps(record).encode() + b"\n"


def transcript(session, *call_ids):
    return b"".join(line(transcript_record(session, call_id)) for call_id in call_ids)


def calls(server, session):
    found, query = [], {"limit": 1000}
    while (reply := server.http.get(f"/api/sessions/{session}/calls", params=query)).status_code == 200:
        found += reply.json()["calls"]
        query["cursor"] = reply.json()["next"]
        if not query["cursor"]:
            break
    return found


def call_ids(server, session):
    return sorted(call["id"] for call in calls(server, session))


def wait_for_calls(server, session, *expected):
    eventually(lambda: set(call_ids(server, session)) >= set(expected))
    assert call_ids(server, session) == sorted(expected)


def spool_file(server, name, data):
    """Written as the hook writes it."""
    folder = server.data / "spool"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "draft").write_bytes(data)
    return (folder / "draft").rename(folder / name)
