"""Comparing resources and resource templates."""

import re
from collections.abc import Callable, Iterator

from driftgate.compare.changes import SchemaChange, change
from driftgate.compare.wording import note_changes
from driftgate.contract.items import without
from driftgate.contract.model import Item
from driftgate.text import Sentence, say

# The names in `{?a,b}`, `{&a}` and `{;a}` appear in the URI itself, so only other expressions can be renamed freely.
_NAMELESS_EXPRESSION = re.compile(r"\{(?![?&;])[^{}]*\}")
_CHARSET = re.compile(r";charset=[^;]*")
_VARIABLE = re.compile(r"(?<![:\d])[\w%][\w%.\-]*")


def compare_resources(old: list[Item], new: list[Item]) -> Iterator[SchemaChange]:
    before, after = ({item["uri"]: item for item in side} for side in (old, new))
    for uri in before | after:
        yield from _item_changes(before.get(uri), after.get(uri), f"resources.{uri}", say("resource {}", uri))


def compare_templates(old: list[Item], new: list[Item]) -> Iterator[SchemaChange]:
    before, after = ({item["uriTemplate"]: item for item in side} for side in (old, new))
    added = {template: item for template, item in after.items() if template not in before}
    successors = _successors({template: item for template, item in before.items() if template not in after}, added)
    for template, item in before.items():
        path, subject = f"resourceTemplates.{template}", say("template {}", template)
        successor = after.get(template)
        if successor is None and (replacement := successors.get(template)):
            successor = added.pop(replacement)
            if _shape(replacement) == _shape(template) and not _swaps_variables(template, replacement):
                description = say("The {} renamed its variables: it is now {}.", subject, replacement)
                yield change("metadata-changed", path, description, values=replacement)
            else:
                description = say("The {} now matches other URIs: {}.", subject, replacement)
                yield change("template-uris-changed", path, description, values=replacement)
        yield from _item_changes(item, successor, path, subject)
    for template, item in added.items():
        yield from _item_changes(None, item, f"resourceTemplates.{template}", say("template {}", template))


def _successors(removed: dict[str, Item], added: dict[str, Item]) -> dict[str, str]:
    """Each removed template's successor: one that matches the same URIs, or else one of the same name."""
    successors: dict[str, str] = {}
    traits: list[Callable[[Item], str]] = [lambda item: _shape(item["uriTemplate"]), lambda item: str(item.get("name"))]
    for trait in traits:
        free = {trait(item): template for template, item in added.items() if template not in successors.values()}
        for template, item in removed.items():
            if template not in successors and trait(item) in free:
                successors[template] = free.pop(trait(item))
    return successors


def _swaps_variables(old: str, new: str) -> bool:
    """Then a URI that a caller has built binds its parts the other way round."""
    before, after = (_VARIABLE.findall("".join(_NAMELESS_EXPRESSION.findall(template))) for template in (old, new))
    return any(name in after and after.index(name) != before.index(name) for name in before)


def _shape(template: str) -> str:
    return _NAMELESS_EXPRESSION.sub(lambda expression: _VARIABLE.sub("_", expression[0]), template)


def _item_changes(old: Item | None, new: Item | None, path: str, subject: Sentence) -> Iterator[SchemaChange]:
    if old is None or new is None:
        verb = "removed" if new is None else "added"
        yield change(f"resource-{verb}", path, say(f"The {{}} was {verb}.", subject))
        return
    was, now = (_CHARSET.sub("", str(item.get("mimeType") or "").replace(" ", "").lower()) for item in (old, new))
    apart = ["uri", "uriTemplate"]
    if was and now and was != now:
        description = say("The MIME type of the {} changed from {} to {}.", subject, was, now)
        yield change("resource-type-changed", f"{path}.mimeType", description, values=[was, now])
        apart.append("mimeType")
    yield from note_changes(without(old, *apart), without(new, *apart), path, say("the {}", subject))
