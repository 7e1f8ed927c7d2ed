"""Saying where each of an entry's findings is."""

from dataclasses import replace

from driftgate.compare.changes import Hazard, SchemaChange
from driftgate.report.causes import WHOLE_ITEM_VERBS, field_of
from driftgate.report.entries import ALL, Entry, describe_hazard, distinct
from driftgate.report.words import FEW, joined, name_of, names
from driftgate.text import Sentence, say


def places_by_id(entry: Entry[SchemaChange]) -> list[tuple[str, Sentence]]:
    """The id of each change, with enough of its place to tell it from the entry's others."""
    has_several_fields = len(entry.fields) > 1
    places = []
    for server, change in entry.members:
        place = name_of(change.location.item or change.path)
        if has_several_fields:
            place = say("{} of {}", field_of(change), place)
        places.append((change.id, _on_server(place, server)))
    return places


def places_of_changes(entry: Entry[SchemaChange]) -> Sentence | None:
    """All the places in one run, unless the entry's subject and description name them already."""
    if _is_placed_already(entry):
        return None

    by_item: dict[str, Entry[SchemaChange]] = {}
    for member in entry.members:
        change = member.finding
        by_item.setdefault(change.location.item or change.path, Entry()).members.append(member)

    has_several_fields = len(entry.fields) > 1
    has_several_servers = len(entry.servers) > 1
    places = []
    for item, part in by_item.items():
        place = name_of(item)
        if has_several_fields:
            place = say("{} ({})", place, joined(part.fields, ", "))
        if has_several_servers:
            place = say("{} in {}", place, names(part.servers, ALL))
        places.append(place)
    return joined(places, "; " if has_several_servers else ", ")


def describe_placed_hazard(entry: Entry[Hazard]) -> Sentence:
    """The hazard, with its place inside the tool if that is the same everywhere."""
    description = describe_hazard(entry.first)
    places = {replace(hazard.location, item=None) for hazard in entry.findings}
    if len(places) > 1 or not entry.first.location.steps:
        return description
    return say("{} It is at {}.", description, name_of(str(places.pop())))


def places_of_hazards(entry: Entry[Hazard]) -> list[Sentence]:
    """A hazard lies in how a schema is spelled, so its place is a path in the schema as it was sent."""
    if len(entry.members) == 1:
        return []
    return [_on_server(name_of(hazard.path), server) for server, hazard in entry.members]


def _is_placed_already(entry: Entry[SchemaChange]) -> bool:
    """A short list of servers, of tools or of fields is exact. Two lists leave open which goes with which."""
    items = distinct(change.location.item for change in entry.findings)
    if entry.first.rule in WHOLE_ITEM_VERBS and len(entry.servers) <= 1:
        return True
    lists = [found for found in (entry.servers, items, entry.fields) if len(found) > 1]
    return len(lists) <= 1 and all(len(found) <= FEW for found in lists)


def _on_server(place: Sentence, server: str | None) -> Sentence:
    if server is None:
        return place
    return say("{} in {}", place, name_of(server))
