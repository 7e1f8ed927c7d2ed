"""Rules about what the listed calls return."""

from typing import Any

from driftgate.compare.rules.baselines import baseline
from driftgate.compare.rules.model import Listing, Rule


def _recorded(outcome: str, **details: Any) -> Listing:
    return baseline(calls=[{"tool": "search", "arguments": {"query": "milk"}, "outcome": outcome, **details}])


def _returning(**fields: str) -> Listing:
    return _recorded("worked", result={"content": ["text"], "text": {"type": "object", "fields": fields}})


_WORKED = _returning(id="number")

# fmt: off
RULES: list[Rule] = [
    Rule("call-fails", "breaking", "call_failed", "high",
         "A call that worked now gets an error, no answer, or a result that an official client throws on. "
         "A result that reads as an error, or misses the call's `expect`, has failed too.",
         "It was really made on both servers.",
         (_WORKED, _recorded("tool-error")),
         "Make this call by hand and read the server's log: many SDKs hide the exception from the caller."),
    Rule("result-changed", "breaking", "result_changed", "high",
         "A call's result lost a field or a kind of content, changed a type, or is no longer JSON. "
         "Beside the base server, a field that is now null, empty or missing from some items is lost too.",
         "Code that reads the result fails.",
         (_WORKED, _returning(id="string")),
         "Keep returning what was there, and add the new form beside it."),
    Rule("call-unchecked", "breaking", "call_failed", "medium",
         "A listed call that worked was not made, or its result is past a limit.",
         "It could not be shown to work still.",
         (_WORKED, _recorded("unchecked")),
         "Fix what kept it from being checked, which is usually an earlier call."),
    Rule("result-extended", "non-breaking", "result_changed", "low",
         "A call's result gained something, or a call that failed now works.", "No existing caller is affected.",
         (_WORKED, _returning(id="number", title="string"))),
    Rule("call-dropped", "patch", "result_changed", "low",
         "The newer of two baselines no longer lists a call, or found it unstable, so it is not compared.",
         "Only `diff` reports this. A check makes the base's calls whatever the change lists.",
         (_WORKED, baseline(calls=[]))),
]
# fmt: on
