"""The eight checks of the official scenario, under its ids."""

import copy
from collections.abc import Callable
from typing import Literal, NamedTuple

from driftgate.compare.as_written import value_at
from driftgate.contract.model import FIRST_STATELESS_REVISION, Item, era_of
from driftgate.preserve.server import Observed
from driftgate.preserve.tools import DIALECT, ECHO_NAME, FOCAL_SCHEMA

Status = Literal["passed", "failed", "skipped"]
Place = tuple[str, ...]


class Check(NamedTuple):
    id: str
    status: Status
    detail: str


class _Keywords(NamedTuple):
    id: str
    subject: str
    places: tuple[Place, ...]
    are_kept: Callable[[Item], bool]


def _has_composition(schema: Item) -> bool:
    members = schema.get("allOf")
    return isinstance(members, list) and any(isinstance(value_at(member, ("anyOf",)), list) for member in members)


_GROUPS = (
    _Keywords(
        "json-schema-2020-12-client-$schema-preserved",
        "$schema",
        (("$schema",),),
        lambda schema: schema.get("$schema") == DIALECT,
    ),
    _Keywords(
        "json-schema-2020-12-client-$defs-preserved",
        "$defs.address",
        (("$defs",),),
        lambda schema: isinstance(value_at(schema, ("$defs", "address")), dict),
    ),
    _Keywords(
        "json-schema-2020-12-client-additionalProperties-preserved",
        "additionalProperties: false",
        (("additionalProperties",),),
        lambda schema: schema.get("additionalProperties") is False,
    ),
    _Keywords("sep-2106-client-composition-keywords-preserved", "allOf with anyOf", (("allOf",),), _has_composition),
    _Keywords(
        "sep-2106-client-conditional-keywords-preserved",
        "if, then and else",
        (("if",), ("then",), ("else",)),
        lambda schema: schema.keys() >= {"if", "then", "else"},
    ),
    _Keywords(
        "sep-2106-client-anchor-keyword-preserved",
        "$anchor in $defs.address",
        (("$defs", "address", "$anchor"),),
        lambda schema: isinstance(value_at(schema, ("$defs", "address", "$anchor")), str),
    ),
)


def run_checks(observed: Observed, spec_version: str | None) -> list[Check]:
    found, echo = "json-schema-2020-12-client-tool-found", "json-schema-2020-12-client-echo-completed"
    return [
        Check(found, "passed", "The client listed the tools.")
        if observed.has_listed
        else Check(found, "failed", "The client never called tools/list."),
        Check(echo, "passed", "The client sent the schema back.")
        if observed.echoed is not None
        else Check(echo, "failed", f'The client never called {ECHO_NAME} with {{"schema": {{...}}}}.'),
        *(_check(group, observed.echoed, spec_version) for group in _GROUPS),
    ]


def with_reported_keywords_restored(echoed: Item) -> Item:
    """What still differs after this is a loss that no check has reported."""
    restored = copy.deepcopy(echoed)
    for group in _GROUPS:
        if not group.are_kept(restored):
            for place in group.places:
                value_at(restored, place[:-1])[place[-1]] = copy.deepcopy(value_at(FOCAL_SCHEMA, place))
    return restored


def _check(group: _Keywords, echoed: Item | None, spec_version: str | None) -> Check:
    if echoed is None:
        return Check(group.id, "skipped", "No schema came back.")
    if group.are_kept(echoed):
        return Check(group.id, "passed", f"Kept {group.subject}.")
    if group.id.startswith("sep-2106") and spec_version is not None and era_of(spec_version) == "handshake":
        return Check(
            group.id, "skipped", f"Lost {group.subject}, which clients must keep from {FIRST_STATELESS_REVISION}."
        )
    return Check(group.id, "failed", f"Lost {group.subject}.")
