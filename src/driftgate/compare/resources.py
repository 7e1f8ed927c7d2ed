"""Comparing resources and resource templates."""

import re
from collections.abc import Iterator

from driftgate.compare.changes import SchemaChange, change
from driftgate.compare.wording import note_changes, without
from driftgate.contract.model import Item
from driftgate.text import Sentence, say

# The names in `{?a,b}`, `{&a}` and `{;a}` appear in the URI itself, so only other expressions can be renamed freely.
_NAMELESS_EXPRESSION = re.compile(r"\{(?![?&;])[^{}]*\}")
_VARIABLE = re.compile(r"(?<![:\d])[\w%][\w%.\-]*")


def compare_resources(old: list[Item], new: list[Item]) -> Iterator[SchemaChange]:
    before, after = ({item["uri"]: item for item in side} for side in (old, new))
    for uri in before | after:
        yield from _item_changes(before.get(uri), after.get(uri), f"resources.{uri}", say("resource {}", uri))


def compare_templates(old: list[Item], new: list[Item]) -> Iterator[SchemaChange]:
    before, after = ({item["uriTemplate"]: item for item in side} for side in (old, new))
    added = {template: item for template, item in after.items() if template not in before}
    for template, item in before.items():
        path, subject = f"resourceTemplates.{template}", say("template {}", template)
        successor = after.get(template)
        if successor is None and (heir := _heir(item, added)):
            successor = added.pop(heir)
            if _shape(heir) == _shape(template):
                description = say("The {} renamed its variables: it is now {}.", subject, heir)
                yield change("metadata-changed", path, description, values=heir)
            else:
                description = say("The {} now matches other URIs: {}.", subject, heir)
                yield change("template-uris-changed", path, description, values=_shape(heir))
        yield from _item_changes(item, successor, path, subject)
    for template, item in added.items():
        yield from _item_changes(None, item, f"resourceTemplates.{template}", say("template {}", template))


def _heir(item: Item, added: dict[str, Item]) -> str | None:
    same_uris = (template for template in added if _shape(template) == _shape(item["uriTemplate"]))
    same_name = (template for template, other in added.items() if other.get("name") == item.get("name"))
    return next(same_uris, None) or next(same_name, None)


def _shape(template: str) -> str:
    return _NAMELESS_EXPRESSION.sub(lambda expression: _VARIABLE.sub("_", expression[0]), template)


def _item_changes(old: Item | None, new: Item | None, path: str, subject: Sentence) -> Iterator[SchemaChange]:
    if old is None or new is None:
        verb = "removed" if new is None else "added"
        yield change(f"resource-{verb}", path, say(f"The {{}} was {verb}.", subject))
        return
    was, now = (str(item.get("mimeType") or "").partition(";")[0].strip().lower() for item in (old, new))
    apart = ["uri", "uriTemplate"]
    if was and now and was != now:
        description = say("The MIME type of the {} changed from {} to {}.", subject, was, now)
        yield change("resource-type-changed", f"{path}.mimeType", description, values=[was, now])
        apart.append("mimeType")
    yield from note_changes(without(old, *apart), without(new, *apart), path, say("the {}", subject))
