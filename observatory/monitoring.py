"""/healthz and /metrics."""

from dataclasses import asdict

import prometheus_client

from feed.ingest.raw_http import Receive, Scope, Send, reply, reply_json
from observatory import background

_UNCACHED = [(b"cache-control", b"no-store")]


async def healthz(scope: Scope, receive: Receive, send: Send) -> None:
    tasks = background.health
    degraded = any(task.state == "restarting" for task in tasks.values())
    report = {
        "status": "degraded" if degraded else "ok",
        "tasks": {name: asdict(task) for name, task in tasks.items()},
    }
    await reply_json(send, 200, report, _UNCACHED)


async def metrics(scope: Scope, receive: Receive, send: Send) -> None:
    figures = prometheus_client.generate_latest()
    await reply(send, 200, figures, prometheus_client.CONTENT_TYPE_LATEST, _UNCACHED)
