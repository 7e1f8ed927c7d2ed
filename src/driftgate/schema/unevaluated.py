"""Spelling `unevaluatedProperties` and `unevaluatedItems` out in keywords that look at one node only.

What counts as evaluated depends on which branches hold. More branches only ever evaluate more, so the keyword
holds exactly when some set of branches holds and the members that those leave over fit it.
"""

from collections.abc import Iterable
from itertools import product
from typing import NamedTuple

from driftgate.schema.equivalence import fingerprint
from driftgate.schema.node import Node, Opaque, all_of, any_of, anything

_MAX_ALTERNATIVES = 256
_KIND = {"unevaluatedProperties": "object", "unevaluatedItems": "array"}


class _Cover(NamedTuple):
    """What is evaluated when all the conditions hold."""

    conditions: tuple[Node, ...] = ()
    everything: bool = False
    names: tuple[str, ...] = ()
    patterns: tuple[str, ...] = ()
    prefix: int = 0  # how many items at the start
    contained: tuple[Node, ...] = ()  # the items that fit one of these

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
    # Each replacement is worked out from the graph as it was read, so nothing is edited until all are known.
    spelled = []
    for keyword in _KIND:
        covers = _Covers(keyword)
        for node in nodes:
            if keyword in node.rules:
                spelled.append((node, keyword, covers.spell_out(node)))
    for node, keyword, replacement in spelled:
        del node.rules[keyword]
        node.add(replacement)


class _Covers:
    """For one of the two keywords, the alternative covers of each node."""

    def __init__(self, keyword: str) -> None:
        self._keyword = keyword
        self._known: dict[Node, list[_Cover]] = {}

    def spell_out(self, node: Node) -> Node:
        rest = node.rules[self._keyword]
        try:
            covers = self._beside_keyword(node)
        except _TooManyAlternatives:
            label = f"{self._keyword} over too many branches {fingerprint(node)}"
            return Node({"opaque": Opaque(frozenset({_KIND[self._keyword]}), label)})
        alternatives = tuple(all_of([*cover.conditions, self._left_over(cover, rest)]) for cover in covers)
        if len(alternatives) == 1:
            return alternatives[0]
        return Node({"unevaluated": alternatives})

    def _left_over(self, cover: _Cover, rest: Node) -> Node:
        """A schema that applies `rest` to whatever the cover does not reach."""
        if cover.everything:
            return anything()
        if self._keyword == "unevaluatedItems":
            if cover.contained:
                rest = any_of([rest, *cover.contained])
            return Node({"prefixItems": (anything(),) * cover.prefix, "items": rest})
        names = dict.fromkeys(cover.names, anything())
        patterns = dict.fromkeys(cover.patterns, anything())
        return Node({"properties": names, "patternProperties": patterns, "additionalProperties": rest})

    def _of(self, node: Node) -> list[_Cover]:
        if self._keyword in node.rules:
            return [_Cover(everything=True)]
        if node not in self._known:
            self._known[node] = self._beside_keyword(node)
        return self._known[node]

    def _beside_keyword(self, node: Node) -> list[_Cover]:
        """Each factor lists the covers that one subschema may add. An empty cover is for a branch that fails."""
        rules = node.rules
        factors = [[self._own(node)]]
        for member in rules.get("allOf", ()):
            factors.append(self._of(member))
        for branch in rules.get("anyOf", ()):
            factors.append([_Cover(), *self._given(branch, [branch])])
        exclusive = [_Cover()]
        for branch in rules.get("oneOf", ()):
            exclusive += self._given(branch, [branch])
        factors.append(exclusive)
        if "if" in rules:
            factors.append([_Cover(), *self._given(rules["if"], [rules["if"], rules["then"]])])
        return _product(factors)

    def _own(self, node: Node) -> _Cover:
        rules = node.rules
        if self._keyword == "unevaluatedProperties":
            return _Cover(
                everything="additionalProperties" in rules,
                names=tuple(rules.get("properties", ())),
                patterns=tuple(rules.get("patternProperties", ())),
            )
        cover = _Cover(everything="items" in rules, prefix=len(rules.get("prefixItems", ())))
        if "contains" in rules:
            return cover._replace(contained=(rules["contains"],))
        return cover

    def _given(self, condition: Node, applied: list[Node]) -> list[_Cover]:
        """What the applied schemas evaluate, on condition that another holds."""
        covers = _product(self._of(node) for node in applied)
        return [_Cover((condition,)).merged(cover) for cover in covers if cover != _Cover()]


def _product(factors: Iterable[list[_Cover]]) -> list[_Cover]:
    """Every way to merge one cover of each factor."""
    covers = [_Cover()]
    for factor in factors:
        if len(covers) * len(factor) > _MAX_ALTERNATIVES:
            raise _TooManyAlternatives
        covers = list(dict.fromkeys(cover.merged(other) for cover, other in product(covers, factor)))
    return covers
