"""One request, from the upstream's reply through the policy to the client."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Mapping

from django.conf import settings

from feed.ingest.http import raw_http
from observatory.gateway import errors, sse, telemetry, wire
from observatory.gateway.chat.writer import ChatStream, whole_completion
from observatory.gateway.config import Flags
from observatory.gateway.increments import Api, Increment
from observatory.gateway.policy import Policy
from observatory.gateway.recording.backlog import backlog
from observatory.gateway.recording.caller import Caller
from observatory.gateway.recording.recorder import Recorder
from observatory.gateway.responses.writer import ResponsesStream, whole_response
from observatory.gateway.transcript import Transcript
from observatory.gateway.upstreams.base import Upstream, UpstreamReply

_SENDING_SECONDS = 0.002  # Daphne only queues what it is sent, and writes it on a later turn of the loop

logger = logging.getLogger(__name__)


class Exchange:
    def __init__(
        self,
        api: Api,
        request: wire.Json,
        headers: Mapping[str, str],
        caller: Caller,
        flags: Flags,
        send: raw_http.Send,
    ) -> None:
        self.answered = False
        self._has_spoken = False
        self._api = api
        self._request = request
        self._headers = headers
        self._flags = flags
        self._send = send
        self._transcript = Transcript(wire.as_string(request.get("model")))
        self._recorder = Recorder(api, request, caller, self._transcript)
        self._stream: ChatStream | ResponsesStream | None = None  # once its headers are sent

    async def run(self, upstream: Upstream) -> None:
        self._recorder.begin()
        try:
            async with upstream.open(self._api, self._upstream_request(), self._headers) as reply:
                await (self._answer_streamed if self._request.get("stream") else self._answer_whole)(reply)
        except errors.GatewayError as error:
            await self._fail(error)
        except asyncio.CancelledError:
            self._transcript.abandoned = not self.answered
            self._conclude()
            backlog.flush()
            raise
        except Exception:
            logger.exception("The gateway could not pass on a reply")
            await self._fail(
                errors.upstream_failure("The gateway could not pass on this reply: see its log.")
            )
        await backlog.flushed()  # a server that is stopping waits for requests, but not for timers

    def _upstream_request(self) -> wire.Json:
        request = dict(self._request)
        parallel = self._flags.enable_parallel_tool_calls
        # OpenAI refuses `parallel_tool_calls` in a request without tools.
        if parallel is not None and request.get("tools") and request.get("parallel_tool_calls") is None:
            request["parallel_tool_calls"] = parallel
        if self._flags.stops_early and not request.get("background"):
            request["stream"] = True  # a whole reply cannot be left early
        return request

    async def _relay(
        self, reply: UpstreamReply, deliver: Callable[[list[Increment]], Awaitable[None]]
    ) -> list[Increment]:
        """Delivers what the policy lets through as it comes, and returns what ends the reply."""
        policy = Policy(self._flags, self._request, self._transcript)
        loop = asyncio.get_running_loop()
        try:
            async with asyncio.timeout(None) as patience:
                async for batch in reply.batches:
                    increments = policy.take(batch, loop.time())
                    self._transcript.sent(increments)
                    await deliver(increments)
                    patience.reschedule(policy.deadline)
        except TimeoutError:
            if not patience.expired():
                raise
        ending = policy.close(early=patience.expired())
        self._transcript.sent(ending)
        return ending

    async def _answer_streamed(self, reply: UpstreamReply) -> None:
        headers = [*sse.HEADERS, *reply.headers]
        await self._send({"type": "http.response.start", "status": 200, "headers": headers})
        stream = self._stream = (ChatStream if self._api is Api.CHAT else ResponsesStream)(self._request)

        async def deliver(increments: list[Increment]) -> None:
            if body := stream.write(increments):
                await self._send({"type": "http.response.body", "body": body, "more_body": True})
            if self._transcript.segments and not self._has_spoken:
                self._has_spoken = True
                asyncio.get_running_loop().call_later(_SENDING_SECONDS, backlog.flush)

        await self._end_stream(stream.write(await self._relay(reply, deliver)))

    async def _end_stream(self, last_events: bytes) -> None:
        body = last_events + telemetry.closing_comment(self._transcript, self._flags) + b"data: [DONE]\n\n"
        self._conclude()
        await self._send({"type": "http.response.body", "body": body})

    async def _answer_whole(self, reply: UpstreamReply) -> None:
        increments: list[Increment] = []

        async def collect(more: list[Increment]) -> None:
            increments.extend(more)

        await collect(await self._relay(reply, collect))
        if self._api is Api.CHAT:
            body = whole_completion(self._request, increments, self._flags.output_mode)
        else:
            body = whole_response(self._request, increments)
        await self._end_whole(200, wire.to_bytes(body), reply.headers)

    async def _end_whole(self, status: int, body: bytes, headers: errors.Headers) -> None:
        self._conclude()
        headers = [*headers, *telemetry.count_headers(self._transcript)]
        await raw_http.reply(self._send, status, body, "application/json", headers)

    async def _fail(self, error: errors.GatewayError) -> None:
        if self.answered:
            return
        self._transcript.error = error
        if self._stream:
            await self._end_stream(self._stream.fail(error))
        else:
            self._transcript.forwarded.clear()
            await self._end_whole(error.status, error.body, error.headers)

    def _conclude(self) -> None:
        """Records the reply before its last byte, so that the next request finds this one queued."""
        if self.answered:
            return
        self.answered = True
        self._recorder.end()
        streamed = bool(self._request.get("stream"))
        telemetry.report(self._transcript, self._flags, self._api, streamed, settings.OBSERVATORY_HOME)
