"""Comparing resources and resource templates."""

import re
from collections.abc import Iterator

from driftgate.compare.changes import SchemaChange, change
from driftgate.compare.location import Location
from driftgate.compare.wording import note_changes
from driftgate.contract.items import without
from driftgate.contract.model import Item
from driftgate.text import Sentence, say

# The names in `{?a,b}`, `{&a}` and `{;a}` appear in the URI itself, so only other expressions can be renamed freely.
_NAMELESS_EXPRESSION = re.compile(r"\{(?![?&;])[^{}]*\}")
_CHARSET = re.compile(r";charset=[^;]*")
_VARIABLE = re.compile(r"(?<![:\d])[\w%][\w%.\-]*")


def compare_resources(old: list[Item], new: list[Item]) -> Iterator[SchemaChange]:
    before = {item["uri"]: item for item in old}
    after = {item["uri"]: item for item in new}
    for uri in before | after:
        yield from _item_changes(before.get(uri), after.get(uri), Location("resources", uri), say("resource {}", uri))


def compare_templates(old: list[Item], new: list[Item]) -> Iterator[SchemaChange]:
    before = {item["uriTemplate"]: item for item in old}
    after = {item["uriTemplate"]: item for item in new}
    removed = [item for template, item in before.items() if template not in after]
    added = [item for template, item in after.items() if template not in before]
    successors = _successors(removed, added)
    replacements = set(successors.values())

    for template in before | after:
        if template in replacements:
            continue
        location = Location("resourceTemplates", template)
        subject = say("template {}", template)
        successor = successors.get(template, template)
        if successor != template:
            yield _template_replaced(template, successor, location, subject)
        yield from _item_changes(before.get(template), after.get(successor), location, subject)


def _successors(removed: list[Item], added: list[Item]) -> dict[str, str]:
    """Each removed template's successor: one that matches the same URIs, or else one of the same name."""
    successors: dict[str, str] = {}
    for trait in (_shape_of, _name_of):
        taken = set(successors.values())
        free = {trait(item): item["uriTemplate"] for item in added if item["uriTemplate"] not in taken}
        for item in removed:
            if item["uriTemplate"] not in successors and trait(item) in free:
                successors[item["uriTemplate"]] = free.pop(trait(item))
    return successors


def _shape_of(item: Item) -> str:
    return _shape(item["uriTemplate"])


def _name_of(item: Item) -> str:
    return str(item.get("name"))


def _template_replaced(old: str, new: str, location: Location, subject: Sentence) -> SchemaChange:
    if _shape(old) == _shape(new) and not _swaps_variables(old, new):
        description = say("The {} renamed its variables: it is now {}.", subject, new)
        return change("metadata-changed", location, description, values=new)
    description = say("The {} now matches other URIs: {}.", subject, new)
    return change("template-uris-changed", location, description, values=new)


def _shape(template: str) -> str:
    """The template without the names that no URI shows."""
    return _NAMELESS_EXPRESSION.sub(lambda expression: _VARIABLE.sub("_", expression[0]), template)


def _swaps_variables(old: str, new: str) -> bool:
    """Then a URI that a caller has built binds its parts the other way round."""
    before = _variables(old)
    after = _variables(new)
    return any(name in after and after.index(name) != before.index(name) for name in before)


def _variables(template: str) -> list[str]:
    expressions = _NAMELESS_EXPRESSION.findall(template)
    return _VARIABLE.findall("".join(expressions))


def _item_changes(old: Item | None, new: Item | None, location: Location, subject: Sentence) -> Iterator[SchemaChange]:
    if new is None:
        yield change("resource-removed", location, say("The {} was removed.", subject))
        return
    if old is None:
        yield change("resource-added", location, say("The {} was added.", subject))
        return

    compared_apart = ["uri", "uriTemplate"]
    was = _mime_type(old)
    now = _mime_type(new)
    if was and now and was != now:
        description = say("The MIME type of the {} changed from {} to {}.", subject, was, now)
        yield change("resource-type-changed", location.below("mimeType"), description, values=[was, now])
        compared_apart.append("mimeType")
    old_notes = without(old, *compared_apart)
    new_notes = without(new, *compared_apart)
    yield from note_changes(old_notes, new_notes, location, say("the {}", subject))


def _mime_type(item: Item) -> str:
    """Without spaces, capitals and the character set, none of which makes it another type."""
    spelled = str(item.get("mimeType") or "")
    return _CHARSET.sub("", spelled.replace(" ", "").lower())
