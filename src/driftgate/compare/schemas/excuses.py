"""Taking excused differences out of the consumer's schema, so that a proof of the whole is about all the rest."""

from typing import Any

from driftgate.compare.schemas.absences import mentioned_names
from driftgate.compare.schemas.constraints import UNEVALUATED
from driftgate.compare.schemas.places import Difference
from driftgate.contract.items import without
from driftgate.schema.evaluate import member_schemas
from driftgate.schema.node import Node, all_of

_UNDECLARED_KEYWORDS = ("additionalProperties", "patternProperties")


class Excuses:
    def __init__(self, differences: list[Difference]) -> None:
        self._sent_names: dict[Node, set[str]] = {}  # for a closed node, the only names that callers send
        self._always_sent: dict[Node, set[str]] = {}  # for a node of a result, fields that a default fills in
        self._reopened: set[Node] = set()  # nodes whose `unevaluatedProperties` no caller meets
        for difference in differences:
            if difference.aspect == "gained default":
                self._excuse_default(difference)
            elif difference.certainty == "excused" and difference.values[0] == UNEVALUATED:
                self._reopened.update(difference.pair.variants.new.own_parts)
            elif difference.certainty == "excused":
                self._excuse_closing(difference)

    def _excuse_default(self, difference: Difference) -> None:
        name = difference.below[-1]
        for part in difference.pair.variants.old.parts:
            if name in part.rules.get("required", ()):
                self._always_sent.setdefault(part, set()).add(name)

    def _excuse_closing(self, difference: Difference) -> None:
        old, new = difference.pair.variants
        names = mentioned_names(old)
        for part in new.parts:
            if any(keyword in part.rules for keyword in _UNDECLARED_KEYWORDS):
                self._sent_names.setdefault(part, set()).update(names)

    def applied_to(self, node: Node, rules: dict[str, Any]) -> dict[str, Any]:
        """The rules of one of the consumer's nodes, without what is excused."""
        if node in self._always_sent:
            still_required = [name for name in rules["required"] if name not in self._always_sent[node]]
            rules = rules | {"required": tuple(still_required)}
        if node in self._reopened:
            rules = without(rules, "unevaluated")
        if node in self._sent_names:
            # What the node asks of undeclared names now applies only to those that callers really send.
            names = sorted({*self._sent_names[node], *rules.get("properties", ())})
            members = {name: all_of(member_schemas(node, name)) for name in names}
            rules = without(rules, *_UNDECLARED_KEYWORDS) | {"properties": members}
        return rules
