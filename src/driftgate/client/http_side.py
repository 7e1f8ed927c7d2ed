"""Asking a server what clients meet before any message is answered: its challenge, its metadata and its checks."""

import contextlib
import json
import re
from collections.abc import AsyncIterator, Collection, Iterator
from typing import Any
from urllib.parse import quote

import anyio
import httpx2

from driftgate.client.faults import BUSY
from driftgate.client.http_client import WatchfulClient
from driftgate.client.negotiation import first_request
from driftgate.contract.http import NO_RESPONSE, Challenge, HttpSide, Metadata, Transport, Variation
from driftgate.contract.items import object_at
from driftgate.launch.prepare import Launch
from driftgate.launch.secrets import names_a_secret

# What a reverse proxy or a container's name puts in `Host`. No request goes there.
_OTHER_HOST = "mcp.example.com"
_WRONG_TOKEN = "driftgate-not-a-token"
_WELL_KNOWN = "/.well-known/oauth-protected-resource"
_NAMED_METADATA = re.compile(r'resource_metadata=(?:"([^"]+)"|([^\s,]+))')
_MAX_REDIRECTS = 3
_MAX_ENDPOINTS = 10
# An SSE server sends its first event with the headers. A Streamable one may hold the same request open in silence.
_FIRST_EVENT_SECONDS = 0.3


async def ask_http_side(launch: Launch, transport: Transport, revision: str, known: HttpSide) -> HttpSide:
    """A server that somebody else runs gets only what an ordinary client sends: a request with no token yet."""
    assert launch.url is not None
    async with WatchfulClient(launch.url, {}, lambda _: None, lambda _: None) as client:
        asker = _Asker(client, launch, transport, revision)
        side: HttpSide = {"transport": transport, "statuses": {}}
        for variation, headers in _variations(launch).items():
            response = await asker.knock(headers)
            status = NO_RESPONSE if response is None else response.status_code
            if launch.argv or status not in (*BUSY, NO_RESPONSE):
                side["statuses"][variation] = status
            if variation == "no-token" and response is not None and status == 401:
                side |= await asker.login_details(response.headers.get("www-authenticate", ""))
        if launch.argv:
            side["endpoints"] = await asker.endpoints(known.get("endpoints", {}))
        return side


def _variations(launch: Launch) -> dict[Variation, dict[str, str]]:
    configured = {name.lower(): value for name, value in launch.headers.items()}
    tokens = {name: value for name, value in configured.items() if names_a_secret(name)}
    variations: dict[Variation, dict[str, str]] = {
        "no-token": {name: value for name, value in configured.items() if name not in tokens}
    }
    if not launch.argv:
        return variations

    variations["other-host"] = configured | {"host": _OTHER_HOST}
    if tokens:
        wrong = {name: re.sub(r"\S+$", _WRONG_TOKEN, value) for name, value in tokens.items()}
        variations["wrong-token"] = configured | wrong
    scheme, _, token = configured.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        variations["Bearer"] = configured | {"authorization": f"Bearer {token}"}
        variations["bearer"] = configured | {"authorization": f"bearer {token}"}
    return variations


class _Asker:
    """Every request goes to the server's own origin, whatever address the server names."""

    def __init__(self, client: httpx2.AsyncClient, launch: Launch, transport: Transport, revision: str) -> None:
        self._client = client
        self._launch = launch
        self._url = httpx2.URL(launch.url or "")
        self._transport = transport
        self._revision = revision

    async def knock(self, headers: dict[str, str], url: httpx2.URL | None = None) -> httpx2.Response | None:
        """The response to a client's first request, without its body."""
        url = url or self._url
        body, protocol_headers = first_request(self._revision, self._launch.spec.client_capabilities)
        if self._transport == "sse" and url == self._url:
            opening = self._opened("GET", url, headers | {"accept": "text/event-stream"})
        else:
            accepted = {"accept": "application/json, text/event-stream"}
            opening = self._opened("POST", url, headers | protocol_headers | accepted, body)
        response = None
        with self._patiently():
            async with opening as response:
                pass
            # A server that takes one client at a time waits for this.
            if session := response.headers.get("mcp-session-id"):
                async with self._opened("DELETE", response.request.url, headers | {"mcp-session-id": session}):
                    pass
        return response

    async def login_details(self, header: str) -> HttpSide:
        """The challenge, and the metadata that clients find by it or else at the usual paths."""
        challenge: Challenge = {"scheme": header.split()[0].lower()} if header.strip() else {}
        places = [self._at(_WELL_KNOWN + self._url.path.rstrip("/")), self._at(_WELL_KNOWN)]
        if named := _NAMED_METADATA.search(header):
            challenge["metadata"] = self._shown(named[1] or named[2])
            if not challenge["metadata"].startswith("/") and not self._launch.argv:
                return {"challenge": challenge}
            # A server that we started may name its public address, and serves the same path here.
            places = [self._at(re.sub(r"^\w+://[^/]*", "", challenge["metadata"]))]
        for place in places:
            if metadata := await self._metadata_at(place):
                return {"challenge": challenge, "metadata": metadata}
        return {"challenge": challenge, "metadata": {}}

    async def endpoints(self, known: dict[str, list[Transport]]) -> dict[str, list[Transport]]:
        """Besides the configured one: those that a baseline has, and the older SSE where servers usually keep it."""
        own = self._url.path
        found = {(own, self._transport)}
        candidates: set[tuple[str, Transport]] = {(own, "sse"), (own.rstrip("/").rpartition("/")[0] + "/sse", "sse")}
        candidates.update((path, kind) for path in sorted(known)[:_MAX_ENDPOINTS] for kind in known[path])
        for path, kind in sorted(candidates - found):
            if await self._serves(self._at(path), kind, known.get(path, ())):
                found.add((path, kind))
        return {path: sorted(kind for at, kind in found if at == path) for path, _ in sorted(found)}

    async def _serves(self, url: httpx2.URL, kind: Transport, known: Collection[Transport]) -> bool:
        if kind == "streamable":
            response = await self.knock(self._launch.headers, url) if url != self._url else None
            return response is not None and response.is_success
        with self._patiently():
            async with self._opened("GET", url, self._launch.headers | {"accept": "text/event-stream"}) as response:
                with anyio.move_on_after(None if kind in known else _FIRST_EVENT_SECONDS):
                    async for line in response.aiter_lines():
                        if line.startswith("event:"):
                            return line.removeprefix("event:").strip() == "endpoint"
        return False

    async def _metadata_at(self, url: httpx2.URL) -> Metadata:
        document: Any = None
        with self._patiently(), contextlib.suppress(ValueError, RecursionError):
            async with self._opened("GET", url, {"accept": "application/json"}) as response:
                document = json.loads(await response.aread()) if response.is_success else None
        resource, servers = object_at(document).get("resource"), object_at(document).get("authorization_servers")
        if not isinstance(resource, str):
            return {}
        covered = self._shown(resource).rstrip("/") + "/"
        named = [self._shown(server) for server in servers if isinstance(server, str)] if type(servers) is list else []
        return {"authorizationServers": sorted(named), "fitsUrl": f"{self._url.path}/".startswith(covered)}

    @contextlib.asynccontextmanager
    async def _opened(
        self, method: str, url: httpx2.URL, headers: dict[str, str], body: Any = None
    ) -> AsyncIterator[httpx2.Response]:
        for redirects_left in range(_MAX_REDIRECTS, -1, -1):
            async with self._client.stream(method, url, headers=headers, json=body) as response:
                target = response.next_request.url if response.next_request else None
                if not redirects_left or target is None or target.host not in (self._url.host, _OTHER_HOST):
                    yield response
                    return
                url = self._url.copy_with(raw_path=target.raw_path)

    @contextlib.contextmanager
    def _patiently(self) -> Iterator[None]:
        """A request that fails or hangs has simply got no response."""
        with anyio.move_on_after(self._launch.spec.timeout), contextlib.suppress(httpx2.HTTPError, httpx2.InvalidURL):
            yield

    def _at(self, path: str) -> httpx2.URL:
        return self._url.copy_with(raw_path=quote("/" + path.lstrip("/"), safe="/?=&%:@", errors="replace").encode())

    def _shown(self, address: str) -> str:
        """An address on the server's own origin is kept as its path, since the port is not part of the contract."""
        with contextlib.suppress(httpx2.InvalidURL):
            url = httpx2.URL(address)
            if (url.scheme, url.host, url.port) == (self._url.scheme, self._url.host, self._url.port):
                return url.raw_path.decode()
        return address
