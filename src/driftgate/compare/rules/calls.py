"""Rules about what the listed calls return."""

from driftgate.compare.rules.model import Rule

# fmt: off
RULES: list[Rule] = [
]
# fmt: on
