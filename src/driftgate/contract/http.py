"""How a server behaves as a web service, apart from the messages that it sends."""

from typing import Literal, TypedDict

Transport = Literal["streamable", "sse"]
ClientsServed = Literal["many", "one-at-a-time", "one"]
# A first request that differs from the configured one in a single way.
Variation = Literal["no-token", "wrong-token", "other-host", "Bearer", "bearer"]

# Stands for the status of a request that got no response.
NO_RESPONSE = 0


class Challenge(TypedDict, total=False):
    """The `WWW-Authenticate` header of a 401."""

    scheme: str  # in lower case
    metadata: str  # the address that it names: a path, if that is on the server's own origin


class Metadata(TypedDict, total=False):
    """The protected resource metadata, from which a client learns where to log in. Empty if none is served."""

    authorizationServers: list[str]
    fitsUrl: bool  # its `resource` covers the server's URL, or clients would refuse it


class HttpSide(TypedDict, total=False):
    """A key that is left out was not asked about, and is not compared. A stdio server has none."""

    transport: Transport
    endpoints: dict[str, list[Transport]]  # by their paths
    clients: ClientsServed
    statuses: dict[Variation, int]
    challenge: Challenge
    metadata: Metadata


def takes_one_client_only(side: HttpSide | None) -> bool:
    """Such a server has spent its one session on the listing, so it cannot be asked as any other client."""
    return side is not None and side.get("clients") == "one"
