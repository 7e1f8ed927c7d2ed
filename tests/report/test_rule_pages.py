"""The rule catalogue, as `explain` and the manual show it."""

import pytest

from driftgate.compare.rules import RULES
from driftgate.report.rule_pages import rule_page, rules_document


@pytest.mark.parametrize("rule", RULES.values(), ids=RULES)
def test_explain_says_all_that_the_catalogue_has(rule):
    page = rule_page(rule)
    assert all(part in page for part in (rule.type, rule.severity, rule.category, rule.summary, rule.reason, rule.fix))
    sides = [line.split(maxsplit=1)[1] for line in page.splitlines() if line.startswith(("Before:", "After:"))]
    assert len(set(sides)) == (2 if rule.example else 0)


def test_the_manual_lists_each_rule_under_its_type():
    types = {}
    for line in rules_document().splitlines():
        if line.startswith("### "):
            heading = line.removeprefix("### ").lower()
        elif line.startswith("- "):
            types[line.split("`")[1]] = heading
    assert types == {rule.id: rule.type for rule in RULES.values()}


def test_an_example_in_the_manual_shows_only_what_differs():
    assert '`inputSchema.properties.limit`: `{"maximum":100}` → `{"maximum":50}`' in rules_document()
