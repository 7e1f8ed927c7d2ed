"""Spelling `unevaluatedProperties` and `unevaluatedItems` out in keywords that look at one node only.

What counts as evaluated depends on which branches hold. More branches only ever evaluate more, so the keyword
holds exactly when some set of branches holds and the members that those leave over fit it.
"""

from collections.abc import Iterable
from typing import NamedTuple

from driftgate.schema.equivalence import fingerprint
from driftgate.schema.node import Node, all_of, any_of, anything

_MAX_ALTERNATIVES = 256
_KIND = {"unevaluatedProperties": "object", "unevaluatedItems": "array"}


class _Cover(NamedTuple):
    """What is evaluated when all the conditions hold."""

    conditions: tuple[Node, ...] = ()
    everything: bool = False
    names: tuple[str, ...] = ()
    patterns: tuple[str, ...] = ()
    prefix: int = 0
    contained: tuple[Node, ...] = ()

    def merged(self, other: "_Cover") -> "_Cover":
        return _Cover(
            self.conditions + other.conditions,
            self.everything or other.everything,
            tuple(dict.fromkeys(self.names + other.names)),
            tuple(dict.fromkeys(self.patterns + other.patterns)),
            max(self.prefix, other.prefix),
            tuple(dict.fromkeys(self.contained + other.contained)),
        )


class _TooManyAlternatives(Exception):
    pass


def spell_out_unevaluated(nodes: list[Node]) -> None:
    spelled = []
    for keyword in _KIND:
        covers = _Covers(keyword)
        spelled += [(node, keyword, covers.spell_out(node)) for node in nodes if keyword in node.rules]
    for node, keyword, replacement in spelled:
        del node.rules[keyword]
        node.rules["allOf"] = (*node.rules.get("allOf", ()), replacement)


class _Covers:
    def __init__(self, keyword: str) -> None:
        self._keyword = keyword
        self._known: dict[Node, list[_Cover]] = {}

    def spell_out(self, node: Node) -> Node:
        rest = node.rules[self._keyword]
        try:
            covers = self._beside_keyword(node)
        except _TooManyAlternatives:
            label = f"{self._keyword} over too many branches {fingerprint(node)}"
            return Node({"opaque": (frozenset({_KIND[self._keyword]}), label)})
        alternatives = tuple(all_of([*cover.conditions, self._left_over(cover, rest)]) for cover in covers)
        return alternatives[0] if len(alternatives) == 1 else Node({"unevaluated": alternatives})

    def _left_over(self, cover: _Cover, rest: Node) -> Node:
        if cover.everything:
            return anything()
        if self._keyword == "unevaluatedItems":
            items = any_of([rest, *cover.contained]) if cover.contained else rest
            return Node({"prefixItems": (anything(),) * cover.prefix, "items": items})
        names, patterns = dict.fromkeys(cover.names, anything()), dict.fromkeys(cover.patterns, anything())
        return Node({"properties": names, "patternProperties": patterns, "additionalProperties": rest})

    def _of(self, node: Node) -> list[_Cover]:
        if node not in self._known:
            self._known[node] = [_Cover(everything=True)] if self._keyword in node.rules else self._beside_keyword(node)
        return self._known[node]

    def _beside_keyword(self, node: Node) -> list[_Cover]:
        rules = node.rules
        if self._keyword == "unevaluatedItems":
            contained = (rules["contains"],) if "contains" in rules else ()
            own = _Cover(everything="items" in rules, prefix=len(rules.get("prefixItems", ())), contained=contained)
        else:
            names, patterns = tuple(rules.get("properties", ())), tuple(rules.get("patternProperties", ()))
            own = _Cover(everything="additionalProperties" in rules, names=names, patterns=patterns)
        factors = [[own], *(self._of(member) for member in rules.get("allOf", ()))]
        factors += [[_Cover(), *self._given(branch, [branch])] for branch in rules.get("anyOf", ())]
        factors.append([_Cover(), *(c for branch in rules.get("oneOf", ()) for c in self._given(branch, [branch]))])
        if "if" in rules:
            factors.append([_Cover(), *self._given(rules["if"], [rules["if"], rules["then"]])])
        return _product(factors)

    def _given(self, condition: Node, applied: list[Node]) -> list[_Cover]:
        covers = _product(self._of(node) for node in applied)
        return [_Cover((condition,)).merged(cover) for cover in covers if cover != _Cover()]


def _product(factors: Iterable[list[_Cover]]) -> list[_Cover]:
    covers = [_Cover()]
    for factor in factors:
        if len(covers) * len(factor) > _MAX_ALTERNATIVES:
            raise _TooManyAlternatives
        covers = list(dict.fromkeys(cover.merged(other) for cover in covers for other in factor))
    return covers
