"""A schema as a person reads it: a list of variants, each with its references and `allOf` merged."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

from driftgate.schema.evaluate import item_schemas, member_schemas
from driftgate.schema.node import Node, all_of, conjuncts, is_nothing
from driftgate.schema.values import ALL_KINDS, kind_of

_MAX_VARIANTS = 256
UNIONS = ("anyOf", "oneOf")

Enum = dict[Hashable, Any]


@dataclass(frozen=True, eq=False)
class Variant:
    """One branch of every union at a place, together with what holds beside those unions."""

    roots: tuple[Node, ...]  # together they accept exactly this variant's values
    parts: tuple[Node, ...]  # the roots, and all that `allOf` and references add to them
    branches: tuple[Node, ...] = ()  # the branch taken at each union
    inherited: int = 0  # how many of the parts belong to the variant that this one refines
    unexpanded: tuple[Node, ...] = ()  # unions that would make too many variants, or are kept whole

    @cached_property
    def node(self) -> Node:
        return all_of(self.roots)

    @property
    def own_parts(self) -> tuple[Node, ...]:
        return self.parts[self.inherited :]

    def values(self, keyword: str) -> list[Any]:
        return [part.rules[keyword] for part in self.parts if keyword in part.rules]

    @cached_property
    def kinds(self) -> frozenset[str]:
        if any(is_nothing(part) for part in self.parts if "not" in part.rules):
            return frozenset()
        if types := self.values("type"):
            return ALL_KINDS.intersection(*types)
        if self.enum is None:
            return ALL_KINDS
        return frozenset(map(kind_of, self.enum.values()))

    @cached_property
    def enum(self) -> Enum | None:
        """The values that every part lists, or `None` if no part lists any."""
        enums = self.values("enum")
        if not enums:
            return None
        common: Enum = dict(enums[0])
        for other in enums[1:]:
            common = {key: value for key, value in common.items() if key in other}
        return common

    @cached_property
    def required(self) -> dict[str, None]:
        return dict.fromkeys(chain.from_iterable(self.values("required")))

    @cached_property
    def fields(self) -> dict[str, tuple[Node, ...]]:
        """The declared fields. One declared as `false` is ruled out, not declared."""
        found: dict[str, tuple[Node, ...]] = {}
        for properties in self.values("properties"):
            for name, schema in properties.items():
                found[name] = (*found.get(name, ()), schema)
        return {name: schemas for name, schemas in found.items() if not any(map(is_nothing, schemas))}

    @cached_property
    def listed(self) -> dict[str, None]:
        """The names under `properties`, including those that no value can have."""
        return dict.fromkeys(chain.from_iterable(self.values("properties")))

    @cached_property
    def tags(self) -> dict[str, Enum]:
        """The fields that can only hold listed values, as the discriminator of a union does."""
        tags = {}
        for name, schemas in self.fields.items():
            enum = whole(schemas).enum
            if enum is not None:
                tags[name] = enum
        return tags

    @cached_property
    def guards(self) -> list[Node]:
        return [part for part in self.own_parts if "if" in part.rules]

    @property
    def is_closed(self) -> bool:
        return any(map(is_nothing, self.values("additionalProperties")))

    def member(self, name: str) -> tuple[Node, ...]:
        """The schemas that apply to an object's member, declared or not."""
        return tuple(chain.from_iterable(member_schemas(part, name) for part in self.parts))

    def item(self, index: int) -> tuple[Node, ...]:
        return tuple(chain.from_iterable(item_schemas(part, index) for part in self.parts))

    def extended(self, nodes: Iterable[Node]) -> tuple[Node, ...]:
        """The parts, once these nodes hold as well."""
        return tuple(dict.fromkeys((*self.parts, *conjuncts(nodes))))


class _Union(NamedTuple):
    keyword: str
    branches: tuple[Node, ...]


def whole(nodes: Sequence[Node]) -> Variant:
    """Everything that the nodes accept, with no branch chosen."""
    return Variant(tuple(nodes), tuple(conjuncts(nodes)))


def variants(nodes: Sequence[Node], *, keeps_either_or: bool = False) -> list[Variant]:
    """With `keeps_either_or`, such a union is left as one constraint, among a variant's `unexpanded`."""
    return _expand(whole(nodes), keeps_either_or)


def is_either_or(branches: Sequence[Node]) -> bool:
    """Whether a union only says which fields must be present: this one, or that one."""
    options = [whole([branch]) for branch in branches]
    keywords = {keyword for option in options for part in option.parts for keyword in part.rules}
    only_presence = keywords <= {"required", "not", "type", "allOf"}
    return (
        len(options) > 1 and only_presence and all(option.required and "object" in option.kinds for option in options)
    )


def variants_given(base: Variant, condition: Node, body: Node) -> list[Variant]:
    """The variants of `base` in which the condition holds, and so the body applies."""
    return _expand(Variant((*base.roots, condition, body), base.extended([body]), inherited=len(base.parts)))


def _expand(start: Variant, keeps_either_or: bool = False) -> list[Variant]:
    """Choose a branch of one union after another, in every possible way."""
    finished: list[Variant] = []
    pending = [(start, _unions(start.own_parts))]
    while pending:
        variant, unions = pending.pop()
        if not variant.kinds:
            continue
        if not unions:
            finished.append(variant)
            continue
        first, *later = unions
        if keeps_either_or and is_either_or(first.branches):
            kept = (*variant.unexpanded, Node({first.keyword: first.branches}))
            pending.append((replace(variant, unexpanded=kept), later))
            continue
        if len(finished) + len(pending) + len(first.branches) > _MAX_VARIANTS:
            rest = tuple(Node({union.keyword: union.branches}) for union in unions)
            finished.append(replace(variant, unexpanded=variant.unexpanded + rest))
            continue
        for branch in reversed(first.branches):
            parts = variant.extended([branch])
            chosen = replace(variant, roots=(*variant.roots, branch), parts=parts, branches=(*variant.branches, branch))
            gained = parts[len(variant.parts) :]
            pending.append((chosen, later + _unions(gained)))
    return finished


def _unions(parts: Sequence[Node]) -> list[_Union]:
    found = []
    for part in parts:
        for keyword in UNIONS:
            if keyword in part.rules:
                found.append(_Union(keyword, part.rules[keyword]))
    return found
