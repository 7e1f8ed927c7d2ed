"""The catalogue's examples, and the page that is written from it."""

import pytest
from compare import inline
from repos import ROOT

from driftgate.compare.audiences import with_audience_changes
from driftgate.compare.calls import with_call_changes
from driftgate.compare.rules import RULES, SECTIONS
from driftgate.report.rule_pages import rules_document
from driftgate.repository.readers import contract_from_json

EXAMPLES = [rule for rule in RULES.values() if rule.example]


def compare_listings(before, after):
    return with_call_changes(inline.compare(before, after), before, after, was_replayed=False)


def compare(old, new):
    before, after = contract_from_json(old, "old"), contract_from_json(new, "new")
    return with_audience_changes(compare_listings(before, after), before, after, compare_listings)


@pytest.mark.parametrize("rule", EXAMPLES, ids=lambda rule: rule.id)
def test_example_gives_exactly_its_rule(rule):
    (change,) = compare(*rule.example)
    assert (change.rule, change.type, change.severity) == (rule.id, rule.type, rule.severity)
    assert (change.migration is not None) == (rule.type == "breaking")
    assert [compare(side, side) for side in rule.example] == [[], []]


def test_only_rules_that_need_more_than_two_files_lack_an_example():
    lacking = [rule for rule in RULES.values() if not rule.example]
    assert lacking == SECTIONS["Generated calls"] + SECTIONS["The package"] + SECTIONS["The repository"]


def test_rules_page_is_current():
    assert (ROOT / "docs/rules.md").read_text() == rules_document(), "run make docs"
