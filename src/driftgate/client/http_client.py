"""An HTTP client that sees what the SDK's transports hide: statuses, sizes, envelopes and bad UTF-8."""

import codecs
import ipaddress
from collections.abc import AsyncIterator, Callable
from typing import Any

import httpx2

from driftgate import sizes
from driftgate.client import faults
from driftgate.errors import EvolutionError
from driftgate.text import say
from driftgate.version import __version__

_GOODBYE_SECONDS = 1


class WatchfulClient(httpx2.AsyncClient):
    def __init__(
        self,
        url: str,
        headers: dict[str, str],
        on_response: Callable[[httpx2.Response], None],
        on_fault: Callable[[EvolutionError], None],
        on_message: Callable[[bytes], None] = lambda _: None,
    ) -> None:
        merged = httpx2.Headers({"User-Agent": f"driftgate/{__version__}"})
        merged.update(headers)
        # A proxy cannot reach our loopback. The conversation's deadline is the only timeout.
        target = httpx2.URL(url)
        uses_environment = target.scheme == "https" or not _is_local(target.host)
        try:
            super().__init__(headers=merged, timeout=None, trust_env=uses_environment)
        except (OSError, ImportError, ValueError, httpx2.InvalidURL) as error:
            raise _own_fault(error) from None
        self._on_response = on_response
        self._on_fault = on_fault
        self._on_message = on_message
        self._received = 0

    async def send(self, request: httpx2.Request, *, stream: bool = False, **options: Any) -> httpx2.Response:
        if request.method == "DELETE":
            request.extensions["timeout"] = httpx2.Timeout(_GOODBYE_SECONDS).as_dict()
        raw = await super().send(request, stream=True, **options)
        headers = [(name, value) for name, value in raw.headers.raw if name.lower() != b"content-encoding"]
        body = _Body(self._checked_chunks(raw), raw)
        response = httpx2.Response(raw.status_code, headers=headers, stream=body, request=raw.request)
        response.next_request = _redirected(raw)
        if not stream or (response.is_error and request.method == "POST"):
            await response.aread()
        self._on_response(response)
        return response

    async def _checked_chunks(self, response: httpx2.Response) -> AsyncIterator[bytes]:
        decoder = codecs.getincrementaldecoder("utf-8")("strict" if response.is_success else "replace")
        is_stream = response.headers.get("content-type", "").lower().startswith("text/event-stream")
        unread = bytearray()
        async for chunk in response.aiter_bytes():
            self._received += len(chunk)
            fault = faults.too_many_bytes() if self._received > sizes.MAX_BYTES else None
            try:
                decoder.decode(chunk)
            except UnicodeDecodeError:
                fault = faults.bad_utf8()
            if fault:
                self._on_fault(fault)
                return
            unread += chunk
            if is_stream and b"\n" in chunk:
                *lines, unread = unread.split(b"\n")
                for line in lines:
                    self._on_message(bytes(line).removeprefix(b"data:"))
            yield chunk
        self._on_message(bytes(unread))


class _Body(httpx2.AsyncByteStream):
    def __init__(self, chunks: AsyncIterator[bytes], source: httpx2.Response) -> None:
        self._chunks = chunks
        self._source = source

    def __aiter__(self) -> AsyncIterator[bytes]:
        return self._chunks

    async def aclose(self) -> None:
        await self._source.aclose()


def _own_fault(error: Exception) -> EvolutionError:
    """The client could not be built from this machine's settings, so the server was never asked."""
    # The library's text about a proxy may quote its URL, password included.
    if isinstance(error, OSError):
        cause = say("it cannot load the certificates ({})", error.strerror or error)
        advice = say("Correct or unset {} and {}.", "SSL_CERT_FILE", "SSL_CERT_DIR")
    else:
        cause = say("it cannot use the proxy, which must be an HTTP one")
        advice = say("Correct {}, {} and {}, or unset them.", "HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY")
    message = say("driftgate's own HTTP client could not start, so the server was not asked: {}.", cause)
    return EvolutionError("INVALID_ENVIRONMENT", message, suggestion=advice)


def _is_local(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost"
    return address.is_loopback or address.is_unspecified


def _redirected(response: httpx2.Response) -> httpx2.Request | None:
    """A server takes its own address from our `Host` header, which under the seal is not where we reach it."""
    sent, following = response.request, response.next_request
    if following is None or following.method != sent.method:
        return following
    if following.url.netloc == sent.url.netloc or following.url.netloc.decode() != sent.headers.get("host"):
        return following
    url = sent.url.copy_with(raw_path=following.url.raw_path)
    return httpx2.Request(sent.method, url, headers=sent.headers, stream=sent.stream, extensions=sent.extensions)
