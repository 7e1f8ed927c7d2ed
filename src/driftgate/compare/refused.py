"""The finding `listing-refused`: an official client could use a list, and now throws on it."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

from driftgate.compare.as_written import ABSENT, replaced, value_at
from driftgate.compare.changes import Migration, SchemaChange, change
from driftgate.compare.clients.items import refusal_location, refusals_of
from driftgate.compare.clients.members import as_boolean
from driftgate.compare.clients.model import NOBODY, Refusal, in_words, names_of
from driftgate.compare.location import Location, Surface
from driftgate.contract.model import SCHEMA_KEYS, Contract, Item
from driftgate.text import Sentence, say

_NOUNS = {"tools": "tools", "prompts": "prompts", "resources": "resources", "resourceTemplates": "resource templates"}


class ListRefusals:
    """What the clients of the new server refuse in one of its lists."""

    def __init__(self, surface: Surface, old_items: list[Item], server: Contract) -> None:
        self._surface = surface
        self._old_items = old_items
        self._server = server

    def new_in(self, old: Item | None, new: Item) -> list[Refusal]:
        """The faults of an item that cost a client something that it had. `old` is `None` for an added item."""
        refusals = refusals_of(new, self._surface, self._server)
        earlier: list[Refusal] = []
        if refusals and old is not None:
            earlier = refusals_of(old, self._surface, self._server)
        lost_before = {refusal.steps: refusal.lose_list for refusal in earlier}
        could_be_called = old is not None and not any(refusal.lose_calls for refusal in earlier)

        found = []
        for refusal in refusals:
            # A fault that the old list had, in this item or in another, is not this change's.
            is_shared = refusal.problem in self._old_problems
            if is_shared or refusal.lose_list in lost_before.get(refusal.steps, NOBODY):
                refusal = refusal._replace(lose_list=NOBODY)
            if refusal.lose_list or (refusal.lose_calls and could_be_called):
                found.append(refusal)
        return found

    def findings(self, name: str, refusals: list[Refusal]) -> Iterator[SchemaChange]:
        for refusal in refusals:
            location = refusal_location(self._surface, name, refusal)
            description = say("{}: {}.", self._consequence(refusal), refusal.problem)
            advice = Migration(say(refusal.fix))
            yield change("listing-refused", location, description, values=str(refusal.problem), migration=advice)

    def merged(self, name: str, refusals: list[Refusal], changes: list[SchemaChange]) -> list[SchemaChange]:
        """A tool's changes and its refusals. A fault that is `schema-invalid` already only gains the clients' names."""
        invalid = {found.location for found in changes if found.rule == "schema-invalid"}
        explained: dict[Location, Refusal] = {}
        merged: list[SchemaChange] = []
        for refusal in refusals:
            if place := _same_fault(refusal_location("tools", name, refusal), invalid):
                explained.setdefault(place, refusal)
            else:
                merged += self.findings(name, [refusal])
        for found in changes:
            if found.rule == "schema-invalid" and found.location in explained:
                consequence = self._consequence(explained[found.location])
                found = replace(found, description=say("{} {}.", found.description, consequence))
            merged.append(found)
        return merged

    def _consequence(self, refusal: Refusal) -> Sentence:
        if refusal.lose_list:
            return say(
                f"The whole list of {_NOUNS[self._surface]} is refused by {in_words(names_of(refusal.lose_list))}"
            )
        return say(f"Every call to the tool throws in {in_words(names_of(refusal.lose_calls))}")

    @cached_property
    def _old_problems(self) -> set[str]:
        problems: set[str] = set()
        for item in self._old_items:
            problems.update(refusal.problem for refusal in refusals_of(item, self._surface, self._server))
        return problems


def mended(old: Item | None, new: Item, refusals: list[Refusal]) -> Item:
    """The item as its author meant it, so that a refused member is not also reported as an edit."""
    for refusal in refusals:
        if refusal.steps[0] in (*SCHEMA_KEYS, "uri", "arguments"):
            continue
        steps = refusal.steps[:2]
        if steps[0] == "icons":
            steps = steps[:1]
        new = replaced(new, steps, _meant(value_at(old, steps), value_at(new, steps), steps[-1]))
        if steps[0] not in (old or {}) and new.get(steps[0]) == {}:
            new = replaced(new, steps[:1], ABSENT)
    return new


def _meant(before: Any, sent: Any, key: str) -> Any:
    if sent is None:
        return ABSENT
    if key.endswith("Hint") and as_boolean(sent) is not None:
        return as_boolean(sent)
    return before


def _same_fault(location: Location, invalid: set[Location]) -> Location | None:
    """A malformed keyword of the root, or an entry of its `required`, is reported as a defect of the root."""
    if location in invalid:
        return location
    root = replace(location, steps=())
    is_root_keyword = len(location.steps) == 1 or location.steps[:1] == ("required",)
    if location.side is not None and is_root_keyword and root in invalid:
        return root
    return None
