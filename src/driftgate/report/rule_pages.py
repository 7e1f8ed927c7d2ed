"""The rule catalogue as text for `driftgate explain`, and as Markdown for docs/rules.md."""

import json
from collections.abc import Iterator
from typing import Any

from driftgate.compare.rules import SECTIONS, Rule

_INTRODUCTION = """\
# Rules

<!-- Written by `make docs` from the rule catalogue. -->

Every change has one rule. `driftgate explain RULE` prints its entry, and `rules` in the
[config](configuration.md) gives it another type. [Verdicts](verdicts.md) says how a rule is chosen.
"""


def rule_list() -> str:
    width = max(len(rule.id) for rules in SECTIONS.values() for rule in rules)
    sections = (
        "\n".join([title, *(f"  {rule.id:{width}}  {rule.type:12}  {rule.summary}" for rule in rules)])
        for title, rules in SECTIONS.items()
    )
    return "\n\n".join(sections) + "\n"


def rule_page(rule: Rule) -> str:
    lines = [f"{rule.id}: {_classification(rule)}", "", f"{rule.summary} {rule.reason}"]
    if examples := list(_examples(rule)):
        lines += ["", *examples]
    return "\n".join([*lines, *(["", f"Fix: {rule.fix}"] if rule.fix else [])]) + "\n"


def rules_document() -> str:
    lines = [_INTRODUCTION]
    for title, rules in SECTIONS.items():
        lines += [f"## {title}", ""]
        for rule in rules:
            lines += [f"### {rule.id}", "", f"{rule.summary} {rule.reason} _{_classification(rule)}._", ""]
            if examples := list(_examples(rule)):
                lines += ["```text", *examples, "```", ""]
            lines += [f"Fix: {rule.fix}", ""] if rule.fix else []
    return "\n".join(lines)


def _classification(rule: Rule) -> str:
    return f"{rule.type}, {rule.severity} severity, category `{rule.category}`"


def _examples(rule: Rule) -> Iterator[str]:
    if rule.example:
        old, new = _differing_part(*rule.example)
        yield f"Before: {json.dumps(old)}"
        yield f"After:  {json.dumps(new)}"


def _differing_part(old: Any, new: Any) -> tuple[Any, Any]:
    """An example is a whole file, of which the one tool is enough to show."""
    tools = [side.get("tools", []) for side in (old, new)]
    if not all(len(side) == 1 for side in tools):
        return old, new
    before, after = tools[0][0], tools[1][0]
    keys = [key for key in before | after if before.get(key) != after.get(key)]
    return {key: before[key] for key in keys if key in before}, {key: after[key] for key in keys if key in after}
