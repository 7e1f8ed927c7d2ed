"""The rule catalogue as text for `driftgate explain`, and as Markdown for docs/rules.md."""

import json
from typing import Any

from driftgate.compare.rules import CHANGE_TYPES, SECTIONS, Rule

_INTRODUCTION = """\
# Rules

<!-- Written by `make docs` from the rule catalogue. -->

Every change has one rule, and `rules` in the [config](configuration.md) can give a rule another type.
[Verdicts](verdicts.md) says how a rule is chosen. An example here shows only what differs, before and after.
`driftgate explain RULE` prints more of it, with the rule's severity and category.
"""


def rule_list() -> str:
    width = 0
    for rules in SECTIONS.values():
        width = max([width, *(len(rule.id) for rule in rules)])

    lines = []
    for title, rules in SECTIONS.items():
        lines.append(title)
        lines += [f"  {rule.id:{width}}  {rule.type:12}  {rule.summary}" for rule in rules]
        lines.append("")
    return "\n".join(lines)


def rule_page(rule: Rule) -> str:
    paragraphs = [
        f"{rule.id}: {rule.type}, {rule.severity} severity, category `{rule.category}`",
        f"{rule.summary} {rule.reason}",
    ]
    if rule.example:
        old, new = _differing_members(*rule.example)
        paragraphs.append(f"Before: {json.dumps(old)}\nAfter:  {json.dumps(new)}")
    if rule.fix:
        paragraphs.append(f"Fix: {rule.fix}")
    return "\n\n".join(paragraphs) + "\n"


def rules_document() -> str:
    lines = [_INTRODUCTION]
    for title, rules in SECTIONS.items():
        lines += [f"## {title}", ""]
        for change_type in CHANGE_TYPES:
            if items := [_list_item(rule) for rule in rules if rule.type == change_type]:
                lines += [f"### {change_type.capitalize()}", "", *items, ""]
    return "\n".join(lines)


def _list_item(rule: Rule) -> str:
    item = f"- **`{rule.id}`**: {rule.summary} {rule.reason}"
    if rule.fix:
        item += f" _Fix:_ {rule.fix}"
    if rule.example:
        item += f"<br>\n  {_short_example(*rule.example)}"
    return item


def _differing_members(old: dict[str, Any], new: dict[str, Any]) -> tuple[Any, Any]:
    """An example is two whole files. Their differing members are enough to show, or those of their one tool."""
    if _is_one_object_each(old.get("tools"), new.get("tools")) and old | {"tools": new["tools"]} == new:
        old, new = old["tools"][0], new["tools"][0]
    return _without_shared(old, new), _without_shared(new, old)


def _short_example(old: Any, new: Any) -> str:
    """The deepest place that holds the whole difference, and what is there before and after."""
    old, new = _differing_members(old, new)
    steps = []
    while len(old) == 1 and old.keys() == new.keys():
        (key,) = old
        inner_old, inner_new = old[key], new[key]
        if _is_one_object_each(inner_old, inner_new):
            inner_old, inner_new = inner_old[0], inner_new[0]
        if not isinstance(inner_old, dict) or not isinstance(inner_new, dict):
            break
        steps.append(key)
        old, new = _without_shared(inner_old, inner_new), _without_shared(inner_new, inner_old)

    difference = f"`{_compact(_pruned(old, new))}` → `{_compact(_pruned(new, old))}`"
    if not steps:
        return difference
    return f"`{'.'.join(steps)}`: {difference}"


def _pruned(value: Any, other: Any) -> Any:
    """The value without the members, at any depth, that the other has too."""
    if not isinstance(value, dict) or not isinstance(other, dict):
        return value
    return {key: _pruned(member, other.get(key)) for key, member in _without_shared(value, other).items()}


def _without_shared(value: dict[str, Any], other: dict[str, Any]) -> dict[str, Any]:
    return {key: member for key, member in value.items() if key not in other or other[key] != member}


def _is_one_object_each(old: Any, new: Any) -> bool:
    return all(isinstance(side, list) and len(side) == 1 and isinstance(side[0], dict) for side in (old, new))


def _compact(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"))
