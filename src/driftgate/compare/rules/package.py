"""Rules about the package that users install."""

from driftgate.compare.rules.model import Rule

# fmt: off
RULES: list[Rule] = [
]
# fmt: on
