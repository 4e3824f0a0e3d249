"""Any server with an OpenAI-compatible API."""

import asyncio
import codecs
from collections.abc import AsyncGenerator, AsyncIterator, Iterator, Mapping
from contextlib import aclosing, asynccontextmanager, contextmanager, suppress
from http.cookiejar import CookieJar, DefaultCookiePolicy

import httpx2

from observatory.gateway import errors, wire
from observatory.gateway.chat.reader import ChatReader
from observatory.gateway.increments import Api, Envelope, Increment
from observatory.gateway.responses import to_chat
from observatory.gateway.responses.from_chat import RestoringReader
from observatory.gateway.responses.reader import ResponsesReader
from observatory.gateway.sse import MAX_EVENT_BYTES, EventParser
from observatory.gateway.upstreams.base import RawReply, RawRequest, UpstreamReply
from observatory.team.scopes import TOKEN_PREFIX

TIMEOUT = httpx2.Timeout(600, connect=10)
DRAIN_SECONDS = 0.1
_KEY_HEADERS = ("authorization", "api-key")
_REQUEST_HEADERS = (
    *("openai-", "x-openai-", "anthropic-beta", "http-referer", "x-title", "idempotency-key", "user-agent"),
    *("x-codex-", "session-id", "thread-id", "x-client-request-id", "originator"),
)
_BODY_HEADERS = ("content-type", "content-encoding")
_REPLY_HEADERS = (
    b"retry-after",
    b"x-should-retry",
    b"x-request-id",
    b"x-ratelimit-",
    b"openai-",
    b"x-codex-",
)
_OWN_HEADERS = (b"x-codex-tool-call-", b"x-codex-stop-after-tools-")  # the upstream may be a gateway too
_NO_SUCH_ROUTE = (404, 405, 501)
_PADDING = b" \t\r\n" + codecs.BOM_UTF8


class HttpUpstream:
    def __init__(self, base_url: str, key: str) -> None:
        self._base = httpx2.URL(base_url)
        self._key = key
        self._client = httpx2.AsyncClient(
            timeout=TIMEOUT,
            limits=httpx2.Limits(max_connections=None, max_keepalive_connections=20),
            # One client's cookies must not reach the upstream with another's request.
            cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),
            trust_env=self._base.host not in ("localhost", "127.0.0.1", "::1"),
        )

    @asynccontextmanager
    async def open(
        self, api: Api, request: wire.Json, headers: Mapping[str, str]
    ) -> AsyncIterator[UpstreamReply]:
        sent = self._headers(headers)
        reader = ChatReader() if api is Api.CHAT else ResponsesReader()
        try:
            response = await self._post(api, request, sent)
        except errors.GatewayError as error:
            if api is Api.CHAT or not _lacks_route(error):
                raise
            tools = to_chat.chat_tools(request)
            reader = RestoringReader(tools)
            response = await self._post(Api.CHAT, to_chat.chat_request(request, tools), sent)
        parser = EventParser()
        passed = _passed_headers(response)
        # A generator left half read would be closed by the garbage collector, on whichever thread it runs.
        async with aclosing(response), aclosing(response.aiter_bytes()) as chunks:
            async with aclosing(self._batches(chunks, parser, reader, sent, passed)) as batches:
                yield UpstreamReply(batches, passed)
            if parser.done or reader.done:
                await _drain(chunks)

    async def models(self, headers: Mapping[str, str]) -> wire.Json:
        async with aclosing(await self._send("GET", "models", b"", self._headers(headers))) as response:
            with self._transport_errors():
                listing = wire.parse(await response.aread())
        if not isinstance(listing, dict):
            raise errors.upstream_failure("The upstream's list of models is not a JSON object.")
        return listing

    @asynccontextmanager
    async def pass_on(self, request: RawRequest) -> AsyncIterator[RawReply]:
        sent = self._headers(request.headers, _REQUEST_HEADERS + _BODY_HEADERS)
        response = await self._send(request.method, request.route, request.body, sent, request.query)
        content_type = response.headers.get("content-type", "application/octet-stream")
        async with aclosing(response), aclosing(response.aiter_bytes()) as chunks:
            with self._transport_errors():
                yield RawReply(response.status_code, content_type, _passed_headers(response), chunks)

    async def aclose(self) -> None:
        await self._client.aclose()

    def _headers(
        self, given: Mapping[str, str], passed: tuple[str, ...] = _REQUEST_HEADERS
    ) -> dict[str, str]:
        usable = {name: value for name, value in given.items() if value.isascii() and value.isprintable()}
        headers = {name: value for name, value in usable.items() if name.startswith(passed)}
        headers.setdefault("content-type", "application/json")
        if self._key:
            return headers | {"authorization": f"Bearer {self._key}"}
        for name in _KEY_HEADERS:
            words = usable.get(name, "").split()
            if words and not any(word.startswith(TOKEN_PREFIX) for word in words):
                headers[name] = " ".join(words)
        return headers

    async def _post(self, api: Api, request: wire.Json, headers: dict[str, str]) -> httpx2.Response:
        options = wire.as_object(request.get("stream_options"))
        if api is Api.CHAT and request.get("stream") and not options.get("include_usage"):
            counted = {**request, "stream_options": {**options, "include_usage": True}}
            try:
                return await self._send("POST", api, wire.to_bytes(counted), headers)
            except errors.GatewayError as error:
                if error.status not in (400, 422) or b"stream_options" not in error.body:
                    raise
        return await self._send("POST", api, wire.to_bytes(request), headers)

    async def _send(
        self, method: str, route: str, body: bytes, headers: dict[str, str], query: bytes = b""
    ) -> httpx2.Response:
        url = self._base.copy_with(path=f"{self._base.path.rstrip('/')}/{route}")
        if query:  # the base URL's own parameters stay as they are
            url = url.copy_with(params=httpx2.QueryParams(query).merge(self._base.params))
        with self._transport_errors():
            request = self._client.build_request(method, url, content=body, headers=headers)
            response = await self._client.send(request, stream=True)
            if response.is_success:
                return response
            async with aclosing(response):
                raise _refusal(response, _hide_keys(await response.aread(), headers))

    async def _batches(
        self,
        chunks: AsyncIterator[bytes],
        parser: EventParser,
        reader: ChatReader | ResponsesReader,
        headers: dict[str, str],
        passed: errors.Headers,
    ) -> AsyncGenerator[list[Increment]]:
        batch: list[Increment] = []
        try:
            with self._transport_errors():
                async with aclosing(_events(chunks, parser)) as reads:
                    async for events in reads:
                        for event in events:
                            batch += reader.read(event)
                        if reader.done or parser.done:
                            break
                        yield batch
                        batch = []
            batch += reader.close(ended=parser.done or not parser.begun)
        except errors.GatewayError as error:
            if any(not isinstance(increment, Envelope) for increment in batch):
                yield batch
            hidden = wire.parse(_hide_keys(wire.to_bytes(error.error), headers))
            raise errors.GatewayError(error.status, hidden or error.error, passed) from None
        yield batch

    @contextmanager
    def _transport_errors(self) -> Iterator[None]:
        where = f"The upstream at {self._base.netloc.decode()}"
        try:
            yield
        except httpx2.TimeoutException:
            raise errors.upstream_failure(f"{where} timed out.", "upstream_timeout", 504) from None
        except httpx2.ConnectError as error:
            raise errors.upstream_failure(
                f"{where} cannot be reached: {error}", "upstream_unreachable"
            ) from None
        except httpx2.HTTPError as error:
            raise errors.upstream_failure(f"{where} broke off its reply ({type(error).__name__}).") from None


async def _events(chunks: AsyncIterator[bytes], parser: EventParser) -> AsyncGenerator[list[wire.Json]]:
    """Yields the body's events. Its first byte tells a stream from a whole reply, as content types lie."""
    whole = bytearray()
    streaming = False
    async for chunk in chunks:
        if not (streaming or whole):
            chunk = chunk.lstrip(_PADDING)
            streaming = chunk[:1] not in (b"", b"{", b"[", b"<")
        if streaming:
            yield parser.feed(chunk)
            continue
        whole += chunk
        if len(whole) > MAX_EVENT_BYTES:
            raise errors.upstream_failure("The upstream sent a reply of more than 64 MB.")
    if streaming:
        yield parser.close()
    elif isinstance(reply := wire.parse(whole.decode(errors="replace")), dict):
        yield [reply]
    elif listed := wire.as_objects(reply):  # as Gemini sends its errors
        yield listed
    else:
        raise errors.upstream_failure(
            "The upstream's reply is not JSON. Does OBSERVATORY_UPSTREAM end in /v1?"
        )


async def _drain(chunks: AsyncIterator[bytes]) -> None:
    """Reads a body to its end, which leaves the connection fit for the next request."""
    with suppress(TimeoutError, httpx2.HTTPError):
        async with asyncio.timeout(DRAIN_SECONDS):
            async for _ in chunks:
                pass


def _passed_headers(response: httpx2.Response) -> errors.Headers:
    return [
        (name.lower(), value)
        for name, value in response.headers.raw
        if name.lower().startswith(_REPLY_HEADERS) and not name.lower().startswith(_OWN_HEADERS)
    ]


def _hide_keys(body: bytes, headers: dict[str, str]) -> bytes:
    """Redacts a key that the upstream quotes. A placeholder such as `none` is no secret."""
    for name in _KEY_HEADERS:
        key = headers.get(name, "").rpartition(" ")[2]
        if len(key) >= 8:
            body = body.replace(key.encode(), b"[redacted]")
    return body


def _refusal(response: httpx2.Response, body: bytes) -> errors.GatewayError:
    parsed = wire.parse(body)
    given = wire.as_object(parsed).get("error")
    message = wire.as_string(given) or wire.as_string(wire.as_object(given).get("message"))
    excerpt = body[:500].decode(errors="replace").strip()
    error = errors.upstream_failure(
        message or f"The upstream answered {response.status_code}: {excerpt}"
    ).error
    status = response.status_code if response.is_error else 502  # a redirect is of no use to the client
    kept = body if isinstance(parsed, dict | list) else b""
    return errors.GatewayError(
        status, error | wire.as_object(given) | {"message": error["message"]}, _passed_headers(response), kept
    )


def _lacks_route(error: errors.GatewayError) -> bool:
    """Tells a missing route from an unknown model or earlier response, which is a 404 too but says so."""
    named = error.error.get("param") or any(word in str(error).lower() for word in ("model", "resp_"))
    return error.status in _NO_SUCH_ROUTE and not named
