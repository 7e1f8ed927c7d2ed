"""The fields that a schema allows and yet nobody sends, such as one that only a later version declares."""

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
        names = set(names)
        if not names:
            return
        for node in _anchors(variant):
            self._absent.setdefault(node, set()).update(names)

    def at(self, node: Node) -> list[str]:
        if node not in self._absent:
            return []
        return sorted(self._absent[node] - self._mentioned.get(node, set()))


def mentioned_names(variant: Variant) -> set[str]:
    """The names that the variant knows of: declared, required, or spoken of in a condition."""
    names: set[str] = set()
    own = set(variant.parts)
    pending = list(variant.parts)
    seen = set(pending)
    for part in pending:
        names.update(part.rules.get("properties", ()))
        names.update(part.rules.get("required", ()))
        inner = [part.rules[keyword] for keyword in ("if", "then") if keyword in part.rules]
        # The variant has chosen a branch of its own unions. Inside a condition, any branch may apply.
        if part not in own:
            inner += part.rules.get("anyOf", ())
            inner += part.rules.get("oneOf", ())
        unseen = [node for node in conjuncts(inner) if node not in seen]
        seen.update(unseen)
        pending += unseen
    return names


def _anchors(variant: Variant) -> list[Node]:
    """The variant's own branch, and the definitions behind it, which recursion reaches by other ways."""
    branch = variant.roots[-1:]
    definitions = [part for part in conjuncts(branch) if "properties" in part.rules]
    return [*branch, *definitions]
