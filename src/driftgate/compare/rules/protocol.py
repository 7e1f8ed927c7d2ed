"""Rules about what a server says of itself: its protocol revisions, capabilities and instructions."""

from typing import Any

from driftgate.compare.rules.model import Listing, Rule


def _greeting(revision: str = "2025-11-25", **details: Any) -> Listing:
    return {"initialize": {"protocolVersion": revision, "capabilities": {}, **details}, "tools": []}


_LOGGING = _greeting(capabilities={"logging": {}})

# fmt: off
RULES: list[Rule] = [
    Rule("capability-withdrawn", "breaking", "capability_changed", "high",
         "A capability was withdrawn, within one protocol era.", "Clients that use it fail or go without.",
         (_LOGGING, _greeting()),
         "Keep declaring and serving the capability."),
    Rule("protocol-era-dropped", "breaking", "protocol_changed", "high",
         "The server no longer answers the baseline's era: the handshake, or stateless requests.",
         "Clients of that era cannot connect.",
         (_greeting(), _greeting("2026-07-28")),
         "Serve both eras until clients have moved."),
    Rule("capability-added", "non-breaking", "capability_changed", "low",
         "A capability was added.", "No existing client is affected.",
         (_greeting(), _LOGGING)),
    Rule("protocol-changed", "non-breaking", "protocol_changed", "low",
         "The server answers another revision, or gained an era.", "Clients of the baseline's era still connect.",
         (_greeting("2025-06-18"), _greeting())),
    Rule("instructions-changed", "patch", "description_changed", "low",
         "The server's instructions changed.",
         "Calls are unaffected, but instructions are a prompt, so the report shows the words that changed.",
         (_greeting(instructions="Search first."), _greeting(instructions="Always search first."))),
]
# fmt: on
