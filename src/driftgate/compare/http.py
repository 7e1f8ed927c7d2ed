"""Comparing how two servers behave as web services. What the old one did and the new one does not is a break."""

from collections.abc import Iterator
from typing import Any

from driftgate.compare.changes import Migration, SchemaChange, change
from driftgate.compare.location import Location
from driftgate.contract.http import NO_RESPONSE, Challenge, HttpSide, Metadata, Variation, takes_one_client_only
from driftgate.text import Sentence, listing, say

_LOCATION = Location("server", "http")
_TRANSPORTS = {"streamable": "Streamable HTTP", "sse": "the older SSE transport"}
_REQUESTS: dict[Variation, Sentence] = {
    "no-token": say("A request with no token"),
    "wrong-token": say("A request with a wrong token"),
    "other-host": say("A request whose {} is not a loopback name, as behind a proxy or in a container,", "Host"),
    "Bearer": say("A request whose token has the scheme {}", "Bearer"),
    "bearer": say("A request whose token has the scheme {}, in lower case,", "bearer"),
}
_FIXES: dict[Variation, str] = {
    "no-token": "Answer as before. Clients start their login on a 401.",
    "wrong-token": "Answer as before. Clients renew their token on a 401.",
    "other-host": "Allow the host names that the server is deployed under. Newer SDKs allow only loopback by default.",
    "Bearer": "Read the scheme in any case.",
    "bearer": "Read the scheme in any case.",
}
# From the fewest clients to the most.
_CLIENTS = {
    "one": "The server refuses a second client, even once the first has left.",
    "one-at-a-time": "The server no longer serves a second client while the first is connected.",
    "many": "",
}


def compare_http(old: HttpSide | None, new: HttpSide | None) -> Iterator[SchemaChange]:
    if old is None or not new:
        return
    losses = list(_losses(old, new)) if old else []
    yield from losses
    # Without this, a baseline could be edited to promise less, and pass for current.
    gains = sorted(key for key, value in new.items() if _has_gained(old.get(key), value))
    if gains and not losses:
        description = say("The server's HTTP side changed, and does all that it did: {}.", listing(gains))
        yield change("http-extended", _LOCATION, description, values=new)


def _losses(old: HttpSide, new: HttpSide) -> Iterator[SchemaChange]:
    yield from _transport_losses(old, new)
    order = list(_CLIENTS)
    if "clients" in old and "clients" in new and order.index(new["clients"]) < order.index(old["clients"]):
        fix = "Make a new transport and server object for each session."
        yield _loss("clients", say(_CLIENTS[new["clients"]]), fix, new["clients"])

    before, after = old.get("statuses", {}), new.get("statuses", {})
    lost = [name for name in before if name in after and _is_worse(name, before[name], after[name], new)]
    for variation in lost:
        if variation == "wrong-token" and "no-token" in lost:
            continue  # one cause
        consequence = ", so the server now serves anyone" if "token" in variation and _works(after[variation]) else ""
        words = f"{{}} got {_status(before[variation])}, and now gets {_status(after[variation])}{consequence}."
        yield _loss(variation, say(words, _REQUESTS[variation]), _FIXES[variation], after[variation])
    yield from _login_losses(old, new)


def _transport_losses(old: HttpSide, new: HttpSide) -> Iterator[SchemaChange]:
    fix = "Keep serving it until clients have moved."
    if "endpoints" in old and "endpoints" in new:
        for path, transports in old["endpoints"].items():
            for lost in sorted(set(transports).difference(new["endpoints"].get(path, ()))):
                description = say(f"The server no longer speaks {_TRANSPORTS[lost]} at {{}}.", path)
                yield _loss("transport", description, fix, [path, lost])
    elif "transport" in old and old["transport"] != new.get("transport", old["transport"]):
        description = say(f"The server no longer speaks {_TRANSPORTS[old['transport']]}.")
        yield _loss("transport", description, fix, old["transport"])


def _is_worse(variation: Variation, before: int, after: int, new: HttpSide) -> bool:
    if _works(before):
        # A server with one session refuses these for that reason alone.
        return not _works(after) and not takes_one_client_only(new) and variation != "wrong-token"
    if variation not in ("no-token", "wrong-token"):
        return False
    return _works(after) or (before == 401 and after != 401)


def _login_losses(old: HttpSide, new: HttpSide) -> Iterator[SchemaChange]:
    before, after = old.get("challenge"), new.get("challenge")
    if before is None or after is None:
        return
    fix = "Send the header as before. Clients find out from it how to log in."
    if "scheme" in before and before["scheme"] != after.get("scheme"):
        description = say("The 401 no longer has a {} header with the scheme {}.", "WWW-Authenticate", before["scheme"])
        yield _loss("challenge", description, fix, after.get("scheme"))
    elif "metadata" in before and "metadata" not in after:
        description = say("The challenge of the 401 no longer names the metadata at {}.", before["metadata"])
        yield _loss("challenge", description, fix, "metadata")
    else:
        yield from _metadata_losses(old.get("metadata"), new.get("metadata"), after)


def _metadata_losses(was: Metadata | None, now: Metadata | None, challenge: Challenge) -> Iterator[SchemaChange]:
    if not was or now is None:
        return
    fix = "Serve the metadata as before. Clients cannot log in without it."
    if not now:
        place = challenge.get("metadata", "/.well-known/oauth-protected-resource")
        yield _loss("metadata", say("The server no longer serves valid metadata at {}.", place), fix, None)
        return
    if was.get("fitsUrl") and not now.get("fitsUrl"):
        description = say("The metadata's {} no longer covers the server's URL, so clients refuse it.", "resource")
        yield _loss("metadata", description, fix, "resource")
    if gone := sorted(_login_servers(was) - _login_servers(now)):
        yield _loss("metadata", say("The metadata no longer names the login server {}.", listing(gone)), fix, gone)


def _login_servers(metadata: Metadata) -> set[str]:
    """The Python SDK 1 adds a slash to each address, and 2 does not."""
    return {address.rstrip("/") for address in metadata.get("authorizationServers", ())}


def _has_gained(before: Any, after: Any) -> bool:
    if isinstance(before, dict) and isinstance(after, dict):
        return any(_has_gained(before.get(key), value) for key, value in after.items())
    if isinstance(before, int) and _works(before) and _works(after):
        return False
    return bool(before != after)


def _loss(step: str, description: Sentence, fix: str, values: Any) -> SchemaChange:
    return change("http-changed", _LOCATION.below(step), description, values=values, migration=Migration(say(fix)))


def _works(status: int) -> bool:
    return 200 <= status < 300


def _status(status: int) -> str:
    return "no response" if status == NO_RESPONSE else f"HTTP {status}"
