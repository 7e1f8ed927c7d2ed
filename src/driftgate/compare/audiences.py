"""Comparing what each other kind of client gets. A finding that several kinds share is one finding."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import replace
from typing import get_args

from driftgate.compare.changes import SchemaChange, change, digest
from driftgate.compare.location import Location
from driftgate.contract.audiences import as_listing, is_stateless, listing_for
from driftgate.contract.calls import CallRecord, by_key
from driftgate.contract.http import takes_one_client_only
from driftgate.contract.model import FIRST_STATELESS_REVISION, Audience, Contract
from driftgate.text import Sentence, say

# Gives the changes between two listings and their calls.
Compare = Callable[[Contract, Contract], list[SchemaChange]]

_CAPABILITIES = "that declare roots, sampling, elicitation or MCP Apps"
CLIENTS_OF: dict[Audience, str] = {
    "stateless": "stateless clients, such as the Python SDK 2 by default",
    "capable": f"clients {_CAPABILITIES}",
    "capable-stateless": f"stateless clients {_CAPABILITIES}",
}
# The eras spell schemas, results and capabilities in their own ways, so from one to the other only these count.
_ACROSS_ERAS = ("tool-removed", "tool-renamed", "listing-refused", "message-refused", "call-fails")


def with_audience_changes(
    changes: list[SchemaChange], old: Contract, new: Contract, compare: Compare, server: str = ""
) -> list[SchemaChange]:
    """`changes` are those of the main listings."""
    if takes_one_client_only(old.http) or takes_one_client_only(new.http):
        return changes
    known = set(map(_key, changes))
    more = []
    for audience in get_args(Audience):
        if audience in (old.audiences or ()) or audience in (new.audiences or ()):
            news = [found for found in _changes_for(audience, old, new, compare, server) if _key(found) not in known]
            known.update(map(_key, news))
            more += [_only_for(audience, found) for found in news]
    return changes + more


def _key(found: SchemaChange) -> Hashable:
    """Each era words a failure in its own way, so a call's findings are told apart by their place."""
    return (found.rule, found.path) if found.location.side == "calls" else found.id


def _changes_for(audience: Audience, old: Contract, new: Contract, compare: Compare, server: str) -> list[SchemaChange]:
    before, after = listing_for(old, audience), listing_for(new, audience)
    has_moved = before is None and audience == "stateless" and _had_only_the_handshake(old)
    if has_moved:
        # A client that prefers the stateless era got the handshake's listing, and now gets this one.
        before = replace(as_listing(old, with_calls=True), refused_messages=[])
    if before is None or after is None:
        return []
    if before.tools is None or after.tools is None:
        return [found.on_server(server) for found in _failure_changes(audience, before, after)]

    # A call that this era did not make, or gave no steady outcome for, is judged in the main listing alone.
    steady = {key for key, record in by_key(after.calls).items() if record.outcome != "unstable"}
    calls = [one if key in steady else CallRecord(one.call, "unstable") for key, one in by_key(before.calls).items()]
    before = replace(before, calls=tuple(calls) if steady else None)
    # Which revisions the server answers is compared once, for the whole server.
    changes = compare(replace(before, protocol_version=after.protocol_version), after)
    return [found for found in changes if not has_moved or found.rule in _ACROSS_ERAS]


def _had_only_the_handshake(old: Contract) -> bool:
    if old.revisions is None or is_stateless(old):
        return False
    return old.audiences is not None or not old.revisions.get(FIRST_STATELESS_REVISION)


def _failure_changes(audience: Audience, before: Contract, after: Contract) -> Iterator[SchemaChange]:
    location = Location("server", "audiences", steps=(audience,))
    if before.tools is not None:
        description = say(
            "The server can no longer be listed{}", say(": {}", after.failure) if after.failure else say(".")
        )
        yield change("listing-fails", location, description)
    elif after.tools is not None:
        yield change("protocol-changed", location, say("The server can now be listed."))


def _only_for(audience: Audience, found: SchemaChange) -> SchemaChange:
    """It gets an id of its own, so that accepting it for these clients does not accept it for all."""
    description: Sentence = say(f"{{}} This affects only {CLIENTS_OF[audience]}.", found.description)
    return replace(found, id=digest(audience, found.id), description=description, audience=audience)
