"""Rules about what a server says of itself: its protocol revisions, capabilities, instructions and HTTP side."""

from typing import Any

from driftgate.compare.rules.baselines import baseline
from driftgate.compare.rules.model import Listing, Rule


def _greeting(revision: str = "2025-11-25", **details: Any) -> Listing:
    return {"initialize": {"protocolVersion": revision, "capabilities": {}, **details}, "tools": []}


_LOGGING = _greeting(capabilities={"logging": {}})
_TWO_REVISIONS = baseline(revisions={"2025-06-18": True, "2025-11-25": True})
_NULL_CURSOR = baseline(
    refusedMessages=[{"method": "tools/list", "at": "nextCursor", "value": "null", "clients": ["TypeScript 1"]}]
)
_MANY_CLIENTS = baseline(http={"transport": "streamable", "clients": "many"})
_ONE_CLIENT = baseline(http={"transport": "streamable", "clients": "one"})

# fmt: off
RULES: list[Rule] = [
    Rule("capability-withdrawn", "breaking", "capability_changed", "high",
         "A capability was withdrawn, within one protocol era.", "Clients that use it fail or go without.",
         (_LOGGING, _greeting()),
         "Keep declaring and serving the capability."),
    Rule("protocol-era-dropped", "breaking", "protocol_changed", "high",
         "The server no longer answers an era that it did: the handshake, or stateless requests.",
         "Clients of that era cannot connect.",
         (_greeting(), _greeting("2026-07-28")),
         "Serve both eras until clients have moved."),
    Rule("protocol-revision-dropped", "breaking", "protocol_changed", "high",
         "The server no longer answers a protocol revision that it did.",
         "A client that asks for it is refused, or offered one that it may not know.",
         (_TWO_REVISIONS, baseline(revisions={"2025-06-18": False, "2025-11-25": True})),
         "Keep answering the revision until clients have moved."),
    Rule("protocol-unconfirmed", "breaking", "protocol_changed", "medium",
         "Asked for a revision that it used to answer, the server failed or stayed silent.",
         "It could not be shown that those clients still connect.",
         (_TWO_REVISIONS, baseline(revisions={"2025-11-25": True})),
         "Find out why it gives no answer. If it is only slow, raise the timeout."),
    Rule("protocol-unknown", "breaking", "protocol_changed", "high",
         "The server answers with a revision that no official client knows.", "Clients refuse to connect.",
         (_greeting(), _greeting("1.0")),
         "Answer with the revision that the client asks for, or with another released one."),
    Rule("message-refused", "breaking", "protocol_changed", "high",
         "A greeting, an envelope or a page of a list has a value that an official client refuses.",
         "That client cannot connect, or loses the whole list.",
         (baseline(refusedMessages=[]), _NULL_CURSOR),
         "Send the value as the protocol spells it, and leave out a member that has none."),
    Rule("listing-fails", "breaking", "protocol_changed", "high",
         "The server fails while a stateless client, or one with capabilities, lists it.",
         "Those clients get nothing, though others still do.",
         (baseline(audiences={}), baseline(audiences={"capable": {"unlisted": True}})),
         "Connect as such a client to see the failure, and serve it again."),
    Rule("http-changed", "breaking", "protocol_changed", "high",
         "The server lost a transport, a second client, its 401, its login metadata, or a host or scheme that it took.",
         "Clients cannot connect or log in as they did, or anyone can connect.",
         (_MANY_CLIENTS, _ONE_CLIENT),
         "Answer such requests as before."),
    Rule("message-mended", "non-breaking", "protocol_changed", "low",
         "A value that an official client refused is gone.", "More clients can use the server.",
         (_NULL_CURSOR, baseline(refusedMessages=[]))),
    Rule("http-extended", "non-breaking", "protocol_changed", "low",
         "The server's HTTP side changed, and does all that it did.", "Clients connect and log in as before.",
         (_ONE_CLIENT, _MANY_CLIENTS)),
    Rule("capability-added", "non-breaking", "capability_changed", "low",
         "A capability was added.", "No existing client is affected.",
         (_greeting(), _LOGGING)),
    Rule("protocol-changed", "non-breaking", "protocol_changed", "low",
         "The server answers another revision, or one more.", "Clients that connected before still do.",
         (_greeting("2025-06-18"), _greeting())),
    Rule("instructions-changed", "patch", "description_changed", "low",
         "The server's instructions changed.",
         "Calls are unaffected, but instructions are a prompt, so the report shows the words that changed.",
         (_greeting(instructions="Search first."), _greeting(instructions="Always search first."))),
]
# fmt: on
