"""Pairs of tools, old and new, with the answer that their edit gives them."""

import copy
import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import zip_longest
from random import Random
from typing import Any, Literal

from jsonschema import Draft202012Validator, FormatChecker
from jsonschema.validators import validator_for

from benchmarks.corpus import Corpus, Tool
from benchmarks.seeding import edits, rewrites
from benchmarks.seeding.sites import Schema, Site, at, find_sites

INPUT, OUTPUT = "inputSchema", "outputSchema"
TOOL_REMOVED = "tool removed"


@dataclass(frozen=True)
class Kind:
    name: str
    apply: Callable[[Schema, Schema, Random], Any]
    effect: Literal["narrows", "widens", "none"]
    edits_fields: bool = False
    # Readers of a result see an added or removed field differently from a validator, so that is policy.
    sides: tuple[str, ...] = (INPUT, OUTPUT)


KINDS = (
    Kind("required field added", edits.add_required_field, "narrows", True, (INPUT,)),
    Kind("field made required", edits.require_field, "narrows", True),
    Kind("field removed", edits.remove_field, "narrows", True, (INPUT,)),
    Kind("string to integer", edits.replace_type, "narrows", sides=(INPUT,)),
    Kind("number to integer", edits.narrow_to_integer, "narrows"),
    Kind("null forbidden", edits.forbid_null, "narrows"),
    Kind("enum value removed", edits.remove_enum_value, "narrows"),
    Kind("bound tightened", edits.tighten_bound, "narrows"),
    Kind("pattern added", edits.add_pattern, "narrows"),
    Kind("optional field added", edits.add_optional_field, "widens", True, (INPUT,)),
    Kind("field made optional", edits.make_field_optional, "widens", True),
    Kind("integer to number", edits.widen_to_number, "widens"),
    Kind("null allowed", edits.allow_null, "widens"),
    Kind("enum value added", edits.add_enum_value, "widens"),
    Kind("bound dropped", edits.drop_bound, "widens"),
    Kind("description reworded", rewrites.reword, "none"),
    Kind("list reordered", rewrites.reorder, "none"),
    Kind("`anyOf` for a list of types, or back", rewrites.respell_nullable, "none"),
    Kind("definition extracted", rewrites.extract_definition, "none"),
    Kind("`$ref` inlined", rewrites.inline_reference, "none"),
    Kind("definition renamed", rewrites.rename_definition, "none"),
)


@dataclass(frozen=True)
class Case:
    server: str
    edit: str
    place: str
    breaks: bool
    old: Tool
    new: Tool | None
    side: str = INPUT

    def named(self, name: str) -> "Case":
        return replace(self, old=self.old | {"name": name}, new=self.new and self.new | {"name": name})


def accepts(schema: Schema, value: Any) -> bool:
    return bool(validator_for(schema, Draft202012Validator)(schema, format_checker=FormatChecker()).is_valid(value))


def all_cases(corpus: Corpus, seed: int) -> list[Case]:
    """Every edit at every site where it applies, once for each distinct pair of schemas."""
    random, cases = Random(seed), {}
    for server, tools in corpus.items():
        for tool in tools:
            cases[server.name, tool["name"]] = Case(server.name, TOOL_REMOVED, "top level", True, tool, None)
            for side in (INPUT, OUTPUT):
                for case in _edits_of(server.name, tool, side, random) if side in tool else ():
                    assert case.new is not None
                    cases.setdefault((side, json.dumps([case.old[side], case.new[side]])), case)
    return list(cases.values())


def draw(cases: list[Case], each: int, seed: int) -> list[Case]:
    """Up to `each` cases of every edit in every place, from the servers in turn, each under a name of its own."""
    groups: dict[tuple[str, str], dict[str, list[Case]]] = defaultdict(lambda: defaultdict(list))
    for case in Random(seed).sample(cases, len(cases)):
        groups[case.edit, case.place][case.server].append(case)
    drawn = []
    for by_server in groups.values():
        drawn += [case for turn in zip_longest(*by_server.values()) for case in turn if case][:each]
    return [case.named(f"{case.old['name']}_{index}") for index, case in enumerate(drawn)]


def _edits_of(server: str, tool: Tool, side: str, random: Random) -> Iterator[Case]:
    old, sites = tool[side], find_sites(tool[side])
    # Changing one branch of a oneOf can move the whole either way, so no such edit is safe by construction.
    exclusive = {site.pointer for site in sites if "oneOf" in site.crossed}
    for kind in (kind for kind in KINDS if side in kind.sides):
        breaks = kind.effect == ("narrows" if side == INPUT else "widens")
        label = kind.name if kind.effect == "none" else f"{side.removesuffix('Schema')}: {kind.name}"
        for site in sites:
            if (breaks or kind.effect == "none" or site.pointer not in exclusive) and (
                new := _edited(old, site, kind, random)
            ):
                place = site.place(at(old, site.pointer), kind.edits_fields)
                yield Case(server, label, place, breaks, tool, tool | {side: new}, side)


def _edited(old: Schema, site: Site, kind: Kind, random: Random) -> Schema | None:
    """The new schema, unless the edit does not apply or the validator does not confirm its effect."""
    new = copy.deepcopy(old)
    try:
        value = kind.apply(new, at(new, site.pointer), random)
    except edits.NotApplicableError:
        return None
    if kind.effect == "none":
        return new
    wide, narrow = (old, new) if kind.effect == "narrows" else (new, old)
    whole = site.embed(value)
    return new if accepts(wide, whole) and not accepts(narrow, whole) else None
