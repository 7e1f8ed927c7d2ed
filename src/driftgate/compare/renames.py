"""Guessing which removed field or tool became which added one, and whether the guess is safe to act on."""

import json
import re
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby, product

from driftgate.compare.changes import Migration
from driftgate.contract.items import object_at
from driftgate.contract.model import Tool
from driftgate.text import say

DEFAULT_THRESHOLD = 0.8
_MAX_TOOL_PAIRS = 100_000
_ALIKE_NAMES = 0.6  # the share of their pairs of letters


@dataclass(frozen=True)
class FieldRename:
    from_: str
    to: str
    confidence: float


@dataclass(frozen=True)
class FieldTraits:
    kinds: frozenset[str]
    description: str
    enum: frozenset[Hashable]
    patterns: frozenset[str]
    inner_fields: frozenset[str]  # of the object, or of a list's objects


@dataclass(frozen=True)
class _ToolTraits:
    fields: frozenset[str]  # each input field by its name, and again with its type
    words: frozenset[str]  # of the description
    letters: frozenset[str]  # the pairs of letters in the name
    name_words: tuple[str, ...]
    bare_name: str  # without case or separators


@dataclass(frozen=True, order=True)
class _Rank:
    """How good a pair is. A later part breaks a tie in the earlier ones."""

    confidence: float
    name_likeness: float
    description_likeness: float = 0


@dataclass(frozen=True)
class _Candidate:
    old: str
    new: str
    rank: _Rank


def pair_fields(
    removed: Mapping[str, FieldTraits], added: Mapping[str, FieldTraits], threshold: float, *, by_formula: bool = False
) -> list[FieldRename]:
    """The likely renames. A shared type alone reaches the threshold, so a pair also needs some other likeness.

    `by_formula` leaves the score alone to decide, as callers of `detect_field_renames` expect.
    """
    everyone = {**removed, **added}
    letters = {name: _letter_pairs(name) for name in everyone}
    name_words = {name: frozenset(_name_words(name)) for name in everyone}
    words = {name: frozenset(_words(traits.description)) for name, traits in everyone.items()}
    candidates = []
    for old, new in product(removed, added):
        score = _field_score(removed[old], added[new])
        if not by_formula and bare_name(old) == bare_name(new):
            score = max(score, DEFAULT_THRESHOLD)  # a change of naming style, whatever else changed
        if score < threshold:
            continue
        rank = _Rank(score, _overlap(letters[old], letters[new]), _description_likeness(words[old], words[new]))
        is_alike = (
            rank.name_likeness >= _ALIKE_NAMES
            or _abbreviates(name_words[old], name_words[new])
            or _abbreviates(name_words[new], name_words[old])
            or rank.description_likeness
            or _have_alike_contents(removed[old], added[new])
        )
        if by_formula or is_alike:
            candidates.append(_Candidate(old, new, rank))
    return _best_first(candidates)


def _abbreviates(short: frozenset[str], long: frozenset[str]) -> bool:
    """Whether each word of one name starts a word of the other, as with `q` and `query`, or `id` and `note_id`."""
    return bool(short) and all(any(word.startswith(start) for word in long) for start in short)


def _have_alike_contents(old: FieldTraits, new: FieldTraits) -> bool:
    shorter, longer = sorted((old.description, new.description), key=len)
    if shorter and shorter in longer:
        return True
    if len(old.enum) > 2 and old.enum == new.enum:  # any two switches have the same values
        return True
    return bool(old.inner_fields) and _overlap(old.inner_fields, new.inner_fields) >= 0.5


def pair_tools(removed: Mapping[str, Tool], added: Mapping[str, Tool], threshold: float) -> list[FieldRename]:
    if not removed or not added:
        return []
    before = {name: _tool_traits(tool) for name, tool in removed.items()}
    after = {name: _tool_traits(tool) for name, tool in added.items()}
    alike: list[_Candidate] = []
    extended: list[_Candidate] = []
    for old, new in _tool_pairs(before, after):
        score = _tool_score(before[old], after[new])
        if before[old].bare_name == after[new].bare_name:
            score = max(score, DEFAULT_THRESHOLD)  # a change of naming style, whatever else changed
        candidates = alike
        if score < threshold:
            score = _extended_tool_score(before[old], after[new])
            candidates = extended
        if score >= threshold:
            rank = _Rank(score, _overlap(before[old].letters, after[new].letters))
            candidates.append(_Candidate(old, new, rank))
    # A tool that grew is the weaker guess, so it gets only the names that are left.
    return _best_first(alike, extended)


def is_sure_field_rename(
    rename: FieldRename, removed: Mapping[str, FieldTraits], added: Mapping[str, FieldTraits]
) -> bool:
    """Whether more than the type speaks for the rename, so that a caller could be rewritten without a thought."""
    old, new = removed[rename.from_], added[rename.to]
    if not old.kinds <= new.kinds:
        return False
    if _is_nearly_same_name(rename.from_, rename.to):
        return True
    # A description that several of the fields share does not say which became which.
    for side in (removed, added):
        sharing = [traits for traits in side.values() if traits.description == old.description]
        if len(sharing) > 1:
            return False
    return _is_same_description(old.description, new.description)


def tool_migration(old: Tool, new: Tool) -> Migration:
    """The advice for a renamed tool. Callers are sent to the new name only if more than the schema speaks for it."""
    is_same_description = _is_same_description(_description(old), _description(new))
    is_sure = is_same_description or _is_nearly_same_name(old["name"], new["name"])
    # The new name alone mends no call to a tool that needs more than the old one did.
    if is_sure and _required_names(new) <= _required_names(old):
        advice = say("Keep the old name as an alias for a while, or have callers use {}.", new["name"])
        return Migration(advice, True, json.dumps({"name": new["name"]}, ensure_ascii=False))
    return Migration(say("Keep the old tool for a while. Move callers to {} only if it does the same.", new["name"]))


def _required_names(tool: Tool) -> set[str]:
    required = object_at(tool, "inputSchema").get("required")
    if not isinstance(required, list):
        return set()
    return {name for name in required if isinstance(name, str)}


def _is_same_description(old: str, new: str) -> bool:
    words = _words(old)
    return bool(words) and words == _words(new)


def _is_nearly_same_name(old: str, new: str) -> bool:
    """The same but for case, separators or a plural. A small edit is not enough: `lock` is close to `unlock`."""
    return bare_name(old).removesuffix("s") == bare_name(new).removesuffix("s")


def _field_score(old: FieldTraits, new: FieldTraits) -> float:
    points = 0.0
    if old.kinds == new.kinds:
        points += 3
    if old.enum == new.enum:
        points += 0.5
    if old.patterns == new.patterns:
        points += 0.5
    if old.description and new.description:
        if old.description == new.description:
            points += 1
        elif old.description in new.description or new.description in old.description:
            points += 0.5
    return round(points / 5, 2)


def _description_likeness(old: frozenset[str], new: frozenset[str]) -> float:
    """Zero unless most words are shared, because any two sentences have a few in common."""
    likeness = _overlap(old, new)
    if not old or likeness <= 0.5:
        return 0
    return likeness


def _tool_pairs(before: dict[str, _ToolTraits], after: dict[str, _ToolTraits]) -> Iterator[tuple[str, str]]:
    """Every pair of names. Where those are too many, only the pairs with the same fields and description."""
    if len(before) * len(after) <= _MAX_TOOL_PAIRS:
        yield from product(before, after)
        return
    twins = {(traits.fields, traits.words): name for name, traits in after.items()}
    for name, traits in before.items():
        if (traits.fields, traits.words) in twins:
            yield name, twins[traits.fields, traits.words]


def _tool_score(old: _ToolTraits, new: _ToolTraits) -> float:
    names = _overlap(old.letters, new.letters)
    has_words = old.words or new.words
    if not has_words and not old.fields and not new.fields:
        return round(names, 2)
    score = 0.5 * _overlap(old.fields, new.fields) + 0.2 * names
    if not has_words:
        return round(score / 0.7, 2)
    return round(score + 0.3 * _overlap(old.words, new.words), 2)


def _extended_tool_score(old: _ToolTraits, new: _ToolTraits) -> float:
    """For a name that gained one word at its end: what the tool kept counts, and what it gained is no obstacle."""
    if new.name_words[:-1] != old.name_words or not old.fields or not old.words:
        return 0
    kept_fields = len(old.fields & new.fields) / len(old.fields)
    kept_words = len(old.words & new.words) / len(old.words)
    return round(0.5 * kept_fields + 0.3 * kept_words + 0.2 * _overlap(old.letters, new.letters), 2)


def _tool_traits(tool: Tool) -> _ToolTraits:
    fields = set()
    for name, schema in object_at(tool, "inputSchema", "properties").items():
        fields.add(name)
        fields.add(f"{name}: {object_at(schema).get('type')}")
    words = frozenset(_words(_description(tool)))
    name = tool["name"]
    return _ToolTraits(frozenset(fields), words, _letter_pairs(name), tuple(_name_words(name)), bare_name(name))


def _description(tool: Tool) -> str:
    return str(tool.get("description") or "")


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def _name_words(name: str) -> list[str]:
    return _words(re.sub(r"_|(?<=[a-z])(?=[A-Z])", " ", name))


def bare_name(name: str) -> str:
    """Without case or separators."""
    return re.sub(r"[_\-.]", "", name.lower())


def _letter_pairs(name: str) -> frozenset[str]:
    padded = f"^{bare_name(name)}$"
    return frozenset(padded[index : index + 2] for index in range(len(padded) - 1))


def _overlap(left: frozenset[str], right: frozenset[str]) -> float:
    """From 0, for nothing in common, to 1, for equal sets."""
    if not left and not right:
        return 1.0
    return 2 * len(left & right) / (len(left) + len(right))


def _best_first(*rounds: Iterable[_Candidate]) -> list[FieldRename]:
    """Pair one to one, round by round. A name with two equally good partners stays unpaired."""
    renames = []
    taken_old: set[str] = set()
    taken_new: set[str] = set()
    for candidates in rounds:
        ranked = sorted(candidates, key=lambda candidate: candidate.rank, reverse=True)
        for rank, equals in groupby(ranked, key=lambda candidate: candidate.rank):
            free = [pair for pair in equals if pair.old not in taken_old and pair.new not in taken_new]
            old_uses = Counter(pair.old for pair in free)
            new_uses = Counter(pair.new for pair in free)
            for pair in free:
                if old_uses[pair.old] == new_uses[pair.new] == 1:
                    renames.append(FieldRename(pair.old, pair.new, rank.confidence))
            taken_old.update(old_uses)
            taken_new.update(new_uses)
    return sorted(renames, key=lambda rename: rename.from_)
