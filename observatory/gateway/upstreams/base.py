"""What every upstream offers."""

from collections.abc import AsyncIterator, Mapping
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import Protocol

from observatory.gateway.errors import Headers
from observatory.gateway.increments import Api, Increment
from observatory.gateway.wire import Json


@dataclass(frozen=True, slots=True)
class UpstreamReply:
    batches: AsyncIterator[list[Increment]]  # what each read brought
    headers: Headers = ()


@dataclass(frozen=True, slots=True)
class RawRequest:
    """A request to a route that the gateway does not read."""

    method: str
    route: str  # below the upstream's base path
    query: bytes
    headers: Mapping[str, str]
    body: bytes


@dataclass(frozen=True, slots=True)
class RawReply:
    status: int
    content_type: str
    headers: Headers
    chunks: AsyncIterator[bytes]


class Upstream(Protocol):
    """Belongs to one event loop. Every failure is a `GatewayError`. `headers` are the client's."""

    def open(
        self, api: Api, request: Json, headers: Mapping[str, str]
    ) -> AbstractAsyncContextManager[UpstreamReply]:
        """Sends a request. Leaving the context cancels whatever the upstream is still doing."""

    def pass_on(self, request: RawRequest) -> AbstractAsyncContextManager[RawReply]: ...

    async def models(self, headers: Mapping[str, str]) -> Json: ...

    async def aclose(self) -> None: ...
