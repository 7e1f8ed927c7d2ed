"""Listing the hazards that a new tool list has and the old one did not."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import islice

from driftgate.compare.changes import Hazard
from driftgate.compare.hazards.checks import CHECKS, CheckedTool
from driftgate.compare.hazards.limits import LIMITS, POPULAR_CLIENTS
from driftgate.compare.hazards.official import official_hazards
from driftgate.compare.location import Location
from driftgate.compare.stdout import STDOUT_TEXT
from driftgate.contract.equality import sorted_json
from driftgate.contract.items import by_name
from driftgate.contract.model import Contract, Tool
from driftgate.schema.dialects import DEFINITIONS
from driftgate.text import say

_TOOL_COUNT = "tool-count"
_Kind = tuple[str, tuple[str, ...], str]  # all that tells one hazard from another, apart from its place


def find_hazards(
    old: list[Tool], new: list[Tool], clients: Collection[str], server: str = "", contract: Contract | None = None
) -> list[Hazard]:
    """`server` is the name that clients put in front of its tools. The new `contract` tells which revisions apply."""
    contract = contract or Contract()
    before = by_name(old)
    hazards: list[Hazard] = []
    for tool in new:
        earlier = before.get(tool["name"], [])
        if sorted_json(tool) in map(sorted_json, earlier):
            continue
        found = list(_tool_hazards(tool, clients, server, contract))
        if not found:
            continue
        known: list[Hazard] = []
        for definition in earlier:
            known += _tool_hazards(definition, clients, server, contract)
        hazards += _merged(_new_ones(found, known))
    if hazards:
        on_old_list = [hazard for tool in old for hazard in _tool_hazards(tool, clients, server, contract)]
        hazards = _beside(on_old_list, hazards)
    return hazards + _tool_count_hazards(len(old), len(new), clients)


def loses_a_popular_client(hazard: Hazard) -> bool:
    """Whether such a client could use the old server and cannot use the new one. Users can list fewer tools."""
    newly_lost = set(hazard.clients).difference(hazard.lost_before)
    if hazard.rule == STDOUT_TEXT:
        return bool(newly_lost)
    return hazard.rule != _TOOL_COUNT and not newly_lost.isdisjoint(POPULAR_CLIENTS)


def _beside(old: list[Hazard], new: list[Hazard]) -> list[Hazard]:
    """The new hazards, each with what the old ones had cost its clients already."""
    kinds = {(hazard.rule, client) for hazard in old for client in hazard.clients}
    lost = {client for _, client in kinds}
    return [
        replace(
            hazard,
            lost_before=tuple(client for client in hazard.clients if client in lost),
            is_known_kind=all((hazard.rule, client) in kinds for client in hazard.clients),
        )
        for hazard in new
    ]


def _tool_hazards(tool: Tool, clients: Collection[str], server: str, contract: Contract) -> Iterator[Hazard]:
    """One hazard for each place and client."""
    checked = CheckedTool(tool, server)
    for limit in LIMITS:
        if limit.client not in clients or limit.check == _TOOL_COUNT:
            continue
        check = CHECKS[limit.check]
        for location, description in check.find(checked, limit.value):
            if checked.is_unused(location):
                continue
            yield Hazard(
                rule=limit.check,
                clients=(limit.client,),
                tool_name=checked.name,
                path=str(location),
                description=description,
                suggestion=say(check.fix),
                sources=(limit.source,),
                location=location,
            )
    yield from official_hazards(tool, contract, clients)


def _new_ones(found: list[Hazard], known: list[Hazard]) -> Iterator[Hazard]:
    """A hazard that has only moved is not new."""
    still_there = set(found).intersection(known)
    vanished: dict[_Kind, Counter[str | None]] = defaultdict(Counter)  # how many, in which field
    for hazard in known:
        if hazard not in still_there:
            vanished[_kind(hazard)][_field_name(hazard.location)] += 1
    for hazard in found:
        if hazard not in still_there and not _take_origin(vanished[_kind(hazard)], _field_name(hazard.location)):
            yield hazard


def _kind(hazard: Hazard) -> _Kind:
    return hazard.rule, hazard.clients, hazard.description


def _take_origin(vanished: Counter[str | None], field: str | None) -> bool:
    """A field that moves, into a union say, keeps its name. One that moves into or out of `$defs` does not."""
    origins = [field, None]
    if field is None:
        origins += islice(vanished, 1)
    for origin in origins:
        if origin in vanished:
            vanished[origin] -= 1
            if not vanished[origin]:
                del vanished[origin]
            return True
    return False


def _field_name(location: Location) -> str | None:
    """The field that the location is in, unless it is in a definition or at the root."""
    name = None
    steps = iter(location.steps)
    for step in steps:
        if step == "properties":
            name = next(steps, None)
        elif step in DEFINITIONS:
            name = None
            next(steps, None)
    return name


def _merged(hazards: Iterator[Hazard]) -> list[Hazard]:
    """One hazard for each fault, which names all the clients that mind it."""
    merged: dict[tuple[str, Location, str], Hazard] = {}
    for hazard in hazards:
        key = (hazard.rule, hazard.location, hazard.description)
        first = merged.get(key, hazard)
        clients = tuple(dict.fromkeys(first.clients + hazard.clients))
        sources = tuple(dict.fromkeys(first.sources + hazard.sources))
        merged[key] = replace(first, clients=clients, sources=sources)
    return list(merged.values())


def _tool_count_hazards(old_count: int, new_count: int, clients: Collection[str]) -> list[Hazard]:
    limits = [limit for limit in LIMITS if limit.check == _TOOL_COUNT and limit.client in clients]
    crossed = [limit for limit in limits if old_count <= limit.value < new_count]
    if not crossed:
        return []
    highest = max(limit.value for limit in crossed)
    hazard = Hazard(
        rule=_TOOL_COUNT,
        clients=tuple(limit.client for limit in crossed),
        tool_name=None,
        path="tools",
        description=say(f"The server now lists {new_count} tools, more than {highest}."),
        suggestion=say("Merge tools, or let users choose a subset."),
        sources=tuple(limit.source for limit in crossed),
        location=Location("tools"),
    )
    return [hazard]
