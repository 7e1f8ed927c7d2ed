"""Guessing which removed thing became which added one."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from itertools import groupby, product
from typing import NamedTuple

from driftgate.contract.items import object_at
from driftgate.contract.model import Tool

DEFAULT_THRESHOLD = 0.8
_MAX_TOOL_PAIRS = 100_000


@dataclass(frozen=True)
class FieldRename:
    from_: str
    to: str
    confidence: float


class FieldTraits(NamedTuple):
    kinds: frozenset[str]
    description: str
    enum: frozenset[Hashable]
    patterns: frozenset[str]


class _Candidate(NamedTuple):
    confidence: float
    name_likeness: float
    old: str
    new: str


class _ToolTraits(NamedTuple):
    fields: frozenset[str]
    words: frozenset[str]
    name: frozenset[str]


def pair_fields(
    removed: Mapping[str, FieldTraits], added: Mapping[str, FieldTraits], threshold: float
) -> list[FieldRename]:
    letters = {name: _letter_pairs(name) for name in (*removed, *added)}
    return _best_first(
        _Candidate(score, _overlap(letters[old], letters[new]), old, new)
        for old, new in product(removed, added)
        if (score := _field_score(removed[old], added[new])) >= threshold
    )


def pair_tools(removed: Mapping[str, Tool], added: Mapping[str, Tool], threshold: float) -> list[FieldRename]:
    if not removed or not added:
        return []
    traits = {name: _tool_traits(tool) for name, tool in (*removed.items(), *added.items())}
    pairs: Iterable[tuple[str, str]] = product(removed, added)
    if len(removed) * len(added) > _MAX_TOOL_PAIRS:
        twins = {traits[name][:2]: name for name in added}
        pairs = ((name, twins[traits[name][:2]]) for name in removed if traits[name][:2] in twins)
    return _best_first(
        _Candidate(score, _overlap(traits[old].name, traits[new].name), old, new)
        for old, new in pairs
        if (score := _tool_score(traits[old], traits[new])) >= threshold
    )


def _field_score(old: FieldTraits, new: FieldTraits) -> float:
    described = 0.0
    if old.description and new.description:
        contained = old.description in new.description or new.description in old.description
        described = 1 if old.description == new.description else 0.5 * contained
    same = 3 * (old.kinds == new.kinds) + 0.5 * (old.enum == new.enum) + 0.5 * (old.patterns == new.patterns)
    return round((same + described) / 5, 2)


def _tool_score(old: _ToolTraits, new: _ToolTraits) -> float:
    if not (old.fields or new.fields or old.words or new.words):
        return round(_overlap(old.name, new.name), 2)
    score = 0.5 * _overlap(old.fields, new.fields) + 0.2 * _overlap(old.name, new.name)
    return round(score + 0.3 * _overlap(old.words, new.words) if old.words or new.words else score / 0.7, 2)


def _tool_traits(tool: Tool) -> _ToolTraits:
    fields = object_at(tool, "inputSchema", "properties")
    typed = (f"{name}: {object_at(schema).get('type')}" for name, schema in fields.items())
    words = re.findall(r"\w+", str(tool.get("description") or "").lower())
    return _ToolTraits(frozenset((*fields, *typed)), frozenset(words), _letter_pairs(tool["name"]))


def _letter_pairs(name: str) -> frozenset[str]:
    padded = "^" + re.sub(r"[_\-.]", "", name.lower()) + "$"
    return frozenset(padded[index : index + 2] for index in range(len(padded) - 1))


def _overlap(left: frozenset[str], right: frozenset[str]) -> float:
    return 2 * len(left & right) / (len(left) + len(right)) if left or right else 1.0


def _best_first(candidates: Iterable[_Candidate]) -> list[FieldRename]:
    """Pair one to one. A name with two equally good partners stays unpaired."""
    renames = []
    taken_old: set[str] = set()
    taken_new: set[str] = set()
    for _, equals in groupby(sorted(candidates, reverse=True), key=lambda candidate: candidate[:2]):
        free = [c for c in equals if c.old not in taken_old and c.new not in taken_new]
        olds, news = Counter(c.old for c in free), Counter(c.new for c in free)
        renames += [FieldRename(c.old, c.new, c.confidence) for c in free if olds[c.old] == news[c.new] == 1]
        taken_old.update(olds)
        taken_new.update(news)
    return sorted(renames, key=lambda rename: rename.from_)
