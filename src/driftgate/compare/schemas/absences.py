"""The fields that a schema allows and yet, as the verdicts read it, nobody sends."""

from collections.abc import Iterable

from driftgate.schema.node import Node, conjuncts
from driftgate.schema.variants import Variant


class Absences:
    def __init__(self) -> None:
        self._absent: dict[Node, set[str]] = {}
        self._mentioned: dict[Node, set[str]] = {}

    def observe(self, variant: Variant) -> None:
        """A node can serve several variants, and must not rule out a name that any of them knows."""
        names = mentioned_names(variant)
        for node in _anchors(variant):
            self._mentioned.setdefault(node, set()).update(names)

    def rule_out(self, variant: Variant, names: Iterable[str]) -> None:
        for node in _anchors(variant) if (names := set(names)) else ():
            self._absent.setdefault(node, set()).update(names)

    def at(self, node: Node) -> list[str]:
        return sorted(self._absent[node] - self._mentioned.get(node, set())) if node in self._absent else []


def mentioned_names(variant: Variant) -> set[str]:
    """The names that the variant knows of: declared, required, or spoken of in a condition."""
    names: set[str] = set()
    own = set(variant.parts)
    pending = list(variant.parts)
    seen = set(pending)
    for part in pending:
        names.update(part.rules.get("properties", ()), part.rules.get("required", ()))
        inner = [part.rules[keyword] for keyword in ("if", "then") if keyword in part.rules]
        if part not in own:
            inner += [*part.rules.get("anyOf", ()), *part.rules.get("oneOf", ())]
        pending += [node for node in conjuncts(inner) if node not in seen]
        seen.update(pending)
    return names


def _anchors(variant: Variant) -> list[Node]:
    """The variant's own branch, and the definitions behind it, which recursion reaches by other ways."""
    return [*variant.roots[-1:], *(part for part in conjuncts(variant.roots[-1:]) if "properties" in part.rules)]
