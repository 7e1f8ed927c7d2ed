"""Generated calls: what is called, what came of each call, and the record that a run leaves."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from driftgate.contract.calls import REFUSALS, CallOutcome, CallRecord

Surface = Literal["tools", "prompts", "resources", "resourceTemplates"]
# Ends the location of each finding about a generated call.
GENERATED_STEPS = ("generated",)
# Stands for the varied field of a call that sets many fields at once, some of which may exclude each other.
MANY_FIELDS = "*"
# What stands in a request for a credential that the server was given, and for a value that may be one.
SECRET = "[redacted]"
HIDDEN = "[hidden]"
# What stands in a request for a value that is new each time, such as a random id or the time.
VOLATILE = "[varies]"


@dataclass(frozen=True)
class Target:
    """A tool, prompt, resource or resource template."""

    surface: Surface
    name: str


@dataclass(frozen=True)
class Call:
    target: Target
    arguments: dict[str, Any]
    varies: str = ""  # the field in which it differs from the call with only the required ones

    @cached_property
    def key(self) -> str:
        """Tells it from the other calls to its target."""
        return json.dumps(self.arguments, sort_keys=True)

    @property
    def needs_a_result(self) -> bool:
        """Whether it takes a value from an earlier call on the same start."""
        return "${calls." in self.key


@dataclass(frozen=True)
class Contrast:
    """Calls that differ in one field alone, and so show whether it has any effect."""

    field: str
    without: Call | None  # `None` for a required field
    values: tuple[tuple[Any, Call], ...]
    default: Any = None
    # With "choices", each value means something of its own. With "items", they are a list of two and each item alone.
    style: Literal["values", "choices", "items"] = "values"

    @property
    def calls(self) -> list[Call]:
        return [*([self.without] if self.without else []), *(call for _, call in self.values)]


@dataclass(frozen=True)
class CallPlan:
    """The calls to one target."""

    first: Call  # with only the required fields
    variations: tuple[Call, ...] = ()
    controls: tuple[Call, ...] = ()  # further calls that the contrasts need, made only once something differs
    contrasts: tuple[Contrast, ...] = ()
    left_out: tuple[str, ...] = ()  # the fields for which the budget had no call
    only_reads: bool = False

    @property
    def target(self) -> Target:
        return self.first.target


@dataclass(frozen=True)
class Sent:
    """One outgoing request, with no secret and no path of this machine."""

    method: str
    host: str
    path: str
    # The query and the body, flattened: `?limit` or `filter.tags.0`. Each value is JSON, or a query's text.
    fields: Mapping[str, str] = field(default_factory=dict)
    headers: Mapping[str, str] = field(default_factory=dict)  # by their names in lower case
    shown: str = ""  # as a report prints it

    @property
    def route(self) -> tuple[str, str, str]:
        return self.method, self.host, self.path

    @cached_property
    def text(self) -> str:
        """All its values, to look for one in."""
        return "\n".join([self.path, *self.fields.values(), *self.headers.values()])

    @property
    def has_credential(self) -> bool:
        return SECRET in self.text or "authorization" in self.headers or HIDDEN in self.headers.values()


@dataclass(frozen=True)
class Attempt:
    """What came of one call on one server."""

    call: Call
    record: CallRecord
    requests: tuple[Sent, ...] = ()
    crash: str = ""  # a programming error, in the result or on stderr
    may_be_the_data: bool = False  # an unexpected answer from an API could cause that error too
    blocked: tuple[str, ...] = ()  # what the seal kept it from
    breaks_schema: bool = False  # its result is invalid only by the tool's own output schema
    opening: str = ""  # the text of a short result
    handles: Mapping[str, Any] = field(default_factory=dict)  # the ids and names in its result
    follows_a_death: bool = False  # the server ended during a first try, and survived this one

    @property
    def outcome(self) -> CallOutcome:
        return self.record.outcome

    @property
    def detail(self) -> str:
        return self.record.detail

    @property
    def worked(self) -> bool:
        return self.outcome == "worked"

    @property
    def was_denied_a_write(self) -> bool:
        return any(what.startswith(("write ", "file ")) for what in self.blocked)

    @property
    def is_answered(self) -> bool:
        return self.outcome in ("worked", *REFUSALS)


Kind = Literal[
    # The call fails.
    "no-answer",
    "invalid",
    "fails",
    "crashes",
    # Its request is lost.
    "no-request",
    "write-became-read",
    # A header or the credential is lost.
    "credential-lost",
    "scheme-lost",
    "header-lost",
    # An argument has no effect.
    "argument-ignored",
    "value-ignored",
    "item-ignored",
    # A result that owes nothing to the stand-in lost something.
    "result-lost",
    # None of these shows that a caller fails.
    "route-changed",
    "field-changed",
    "answer-read-differently",
    "prints",
    "blocked",
]


@dataclass(frozen=True)
class Difference:
    """One way in which a call went differently on the two servers."""

    kind: Kind
    call: Call
    subject: tuple[str, ...] = ()  # what was lost or changed: a field, a header, or a place in the result
    before: str = ""  # what came of the call on each server, in words
    after: str = ""
    requests: tuple[str, str] | None = None  # before and after
    other: Call | None = None  # the call whose request this one's now equals
    covers: tuple[str, ...] = ()  # the calls that it stands for, where the tool's other calls do not show it

    @property
    def is_harmless(self) -> bool:
        return self.kind in ("route-changed", "field-changed", "answer-read-differently", "prints", "blocked")

    @property
    def key(self) -> tuple[Any, ...]:
        """Equal where a later round shows the same difference again."""
        return self.call.target, self.kind, self.subject, self.call.key

    @property
    def identity(self) -> tuple[Any, ...]:
        """What a reviewer accepts. It holds none of the server's words, and no value that a release would change."""
        subject = self.subject[:1] if self.kind == "header-lost" else self.subject
        return self.call.target.surface, self.call.target.name, self.kind, subject, self.covers


@dataclass(frozen=True)
class Unreached:
    target: Target
    reason: str  # the server's own words, where it had any
    fields: tuple[str, ...] = ()  # those for which `values` could help


@dataclass(frozen=True)
class TriedWitness:
    """What both servers made of a call that only the old schema accepts."""

    change_id: str  # of the change in the listing
    call: Call
    before: str
    after: str
    has_caught_up: bool = False  # the base refuses each value that the schema drops. Otherwise it takes this call.


@dataclass(frozen=True)
class GeneratedCalls:
    """What a run of generated calls found. Each difference was shown again by fresh starts of both servers."""

    made: int = 0  # on each server
    reached: int = 0  # tools
    of: int = 0
    differences: tuple[Difference, ...] = ()
    unreached: tuple[Unreached, ...] = ()
    left_out: tuple[str, ...] = ()  # what a budget had no calls for, as `tool` or `tool.field`
    unconfirmed: tuple[str, ...] = ()  # the targets whose calls the change did not all get, or not again alone
    witnesses: tuple[TriedWitness, ...] = ()
    printing_on_base: tuple[str, ...] = ()  # the targets whose calls made the base write to stdout
    obstacle: str = ""  # why no call was made
    only_the_change_fails: bool = False  # the obstacle is that the change does not start under the seal
    log: str = ""  # of that start

    def to_dict(self) -> dict[str, Any]:
        """The JSON report's summary. A prompt or a resource is named under a key of its own."""
        keys = {"tools": "tool", "prompts": "prompt"}
        unreached = [
            {keys.get(each.target.surface, "resource"): each.target.name, "reason": each.reason, "fields": each.fields}
            for each in self.unreached
        ]
        return {
            "made": self.made,
            "reached": self.reached,
            "of": self.of,
            "unreached": [each for each in unreached if "tool" in each],
            "others_unreached": [each for each in unreached if "tool" not in each],
            "left_out": self.left_out,
        }
