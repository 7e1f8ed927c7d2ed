"""The rule catalogue. Classification, `driftgate explain`, docs/rules.md and the rule tests all read it."""

from driftgate.compare.rules import calls, inputs, outputs, package, protocol, repository, requests, surfaces
from driftgate.compare.rules.model import CHANGE_TYPES, ChangeType, Rule, Severity

SECTIONS: dict[str, list[Rule]] = {
    "Tools and their inputs": inputs.RULES,
    "Outputs": outputs.RULES,
    "The rest of the listing": surfaces.RULES,
    "The protocol": protocol.RULES,
    "Calls": calls.RULES,
    "Generated calls": requests.RULES,
    "The package": package.RULES,
    "The repository": repository.RULES,
}
RULES: dict[str, Rule] = {rule.id: rule for rules in SECTIONS.values() for rule in rules}

__all__ = ["CHANGE_TYPES", "RULES", "SECTIONS", "ChangeType", "Rule", "Severity"]
