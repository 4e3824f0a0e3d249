"""Codex as an upstream: each request is one model response on a throw-away thread.

The conversation is injected as history, and the client's tools are dynamic tools whose calls are never
answered: the turn is interrupted instead, and the client's next request brings the results.
"""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from contextlib import aclosing, asynccontextmanager, suppress
from typing import NoReturn

from observatory.gateway import errors, wire
from observatory.gateway.increments import Api, Increment
from observatory.gateway.upstreams.app_server import AppServer, Inbox
from observatory.gateway.upstreams.base import RawRequest, UpstreamReply
from observatory.gateway.upstreams.codex_reader import CodexReader
from observatory.gateway.upstreams.codex_request import CodexRequest, codex_request

_SILENCE_SECONDS = 600
_FEATURES_OFF = (
    "apps",
    "browser_use",
    "computer_use",
    "goals",
    "hooks",
    "image_generation",
    "memories",
    "multi_agent",
    "multi_agent_v2",
    "plugins",
    "shell_snapshot",
    "shell_tool",
    "sleep_tool",
    "tool_suggest",
    "unbounded_connection_retries",
    "unified_exec",
    "view_image",
)
_CONFIG: wire.Json = {
    **{f"features.{name}": False for name in _FEATURES_OFF},
    # Newer models otherwise reach tools only from inside a script, one call at a time.
    "features.code_mode": {"enabled": False, "direct_only_tool_namespaces": ["functions"]},
    "agents.enabled": False,
    "tools.experimental_request_user_input.enabled": False,
    "web_search": "disabled",
    "notify": [],
    "skills.include_instructions": False,
    "include_environment_context": False,
    "include_permissions_instructions": False,
    "project_doc_max_bytes": 0,
    "tool_output_token_limit": 1_000_000,  # what to cut is the client's choice
}
_THREAD: wire.Json = {
    "environments": [],  # nowhere to run a command or touch a file, whatever tools a model is offered
    "sandbox": "read-only",
    "approvalPolicy": "never",
    "ephemeral": True,  # no rollout file, which the feed would show a second time
    "experimentalRawEvents": True,  # only these tell where a burst of calls ends
}


class CodexUpstream:
    def __init__(self) -> None:
        self._server: AppServer | None = None
        self._starting = asyncio.Lock()
        self._cleanups: set[asyncio.Task[None]] = set()

    @asynccontextmanager
    async def open(
        self, api: Api, request: wire.Json, headers: Mapping[str, str]
    ) -> AsyncIterator[UpstreamReply]:
        translated = codex_request(api, request)
        turn = _Turn(await self._running())
        # Not cancelled with the client: only its answers name the turn that must be interrupted.
        starting = asyncio.create_task(turn.start(translated))
        try:
            await asyncio.shield(starting)
            async with aclosing(turn.batches(CodexReader(api, translated, turn.model))) as batches:
                yield UpstreamReply(batches)
        finally:
            cleanup = asyncio.create_task(turn.discard(starting))
            self._cleanups.add(cleanup)
            cleanup.add_done_callback(self._cleanups.discard)

    def pass_on(self, request: RawRequest) -> NoReturn:
        raise errors.no_route(request.route, "the codex upstream has none like it")

    async def models(self, headers: Mapping[str, str]) -> wire.Json:
        server = await self._running()
        listed: list[wire.Json] = []
        cursor = None
        while True:
            page = await server.request("model/list", {"cursor": cursor})
            listed += wire.as_objects(page.get("data"))
            if not (cursor := page.get("nextCursor")):
                break
        models = [
            {"id": model["id"], "object": "model", "created": 0, "owned_by": "codex"} for model in listed
        ]
        return {"object": "list", "data": models}

    async def aclose(self) -> None:
        if self._server:
            await self._server.aclose()
        await asyncio.gather(*self._cleanups)

    async def _running(self) -> AppServer:
        async with self._starting:
            if not (self._server and self._server.alive):
                self._server = await AppServer.start()
            return self._server


class _Turn:
    def __init__(self, server: AppServer) -> None:
        self.model = ""
        self._server = server
        self._inbox: Inbox = asyncio.Queue()
        self._thread_id = ""
        self._turn_id = ""
        self._is_over = False

    async def start(self, request: CodexRequest) -> None:
        ask = self._server.request
        # MCP servers have no common switch, so each one in the user's settings is turned off by name.
        configured = wire.as_object((await ask("config/read", {}))["config"].get("mcp_servers"))
        config = _CONFIG | {"mcp_servers": {name: {"enabled": False} for name in configured}}
        started = await ask("thread/start", {**_THREAD, **request.thread, "config": config})
        self._thread_id, self.model = started["thread"]["id"], started["model"]
        self._server.threads[self._thread_id] = self._inbox
        await ask("thread/inject_items", {"threadId": self._thread_id, "items": request.history})
        self._turn_id = (await ask("turn/start", {"threadId": self._thread_id, **request.turn}))["turn"]["id"]

    async def batches(self, reader: CodexReader) -> AsyncGenerator[list[Increment]]:
        yield reader.opening()
        while not reader.done:
            try:
                async with asyncio.timeout(_SILENCE_SECONDS):
                    message = await self._inbox.get()
            except TimeoutError:
                raise errors.upstream_failure("Codex timed out.", "upstream_timeout", 504) from None
            if isinstance(message, errors.GatewayError):
                raise message
            params = wire.as_object(message.get("params"))
            self._is_over = message["method"] == "turn/completed"
            if params.get("turnId", self._turn_id) == self._turn_id:
                yield reader.read(message["method"], params)

    async def discard(self, starting: asyncio.Task[None]) -> None:
        await asyncio.gather(starting, return_exceptions=True)
        self._server.threads.pop(self._thread_id, None)
        if self._turn_id and not self._is_over:
            with suppress(errors.GatewayError):  # it may have ended meanwhile
                await self._server.request(
                    "turn/interrupt", {"threadId": self._thread_id, "turnId": self._turn_id}
                )
        if self._thread_id:
            with suppress(errors.GatewayError):
                await self._server.request("thread/unsubscribe", {"threadId": self._thread_id})
