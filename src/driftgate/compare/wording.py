"""Changes to what validates nothing: descriptions, titles, defaults and metadata."""

from collections.abc import Iterator, Mapping
from typing import Any

from driftgate.compare.changes import SchemaChange, change
from driftgate.schema.values import equal
from driftgate.text import Sentence, literal, say

_WORDING = frozenset({"description", "title", "name", "examples", "example", "icons", "$comment", "format"})
_ABSENT: Any = object()


def note_changes(
    old: Mapping[str, Any], new: Mapping[str, Any], path: str, subject: str, tool: str | None = None
) -> Iterator[SchemaChange]:
    for key in dict.fromkeys((*old, *new)):
        before, after = old.get(key, _ABSENT), new.get(key, _ABSENT)
        if not equal(before, after):
            yield _note_change(key, before, after, path, subject, tool)


def _note_change(key: str, before: Any, after: Any, path: str, subject: str, tool: str | None) -> SchemaChange:
    values = [key, *([] if value is _ABSENT else [value] for value in (before, after))]
    if key == "deprecated" and (before is True) != (after is True):
        description = say("{} is now deprecated." if after is True else "{} is no longer deprecated.", subject)
        return change("deprecated", path, capitalised(description), tool=tool, values=values)
    rule = {"default": "default-changed", "instructions": "instructions-changed"}.get(key) or (
        "description-changed" if key in _WORDING else "metadata-changed"
    )
    what = say("The {} of {}", key if rule == "metadata-changed" else say(key), subject)
    texts = [value if isinstance(value, str) else "" for value in (before, after)]
    is_prose = key in ("description", "instructions") and all(
        isinstance(value, str) or value is _ABSENT or value is None for value in (before, after)
    )
    if not is_prose:
        return change(rule, path, describe_edit(what, _shown(before), _shown(after)), tool=tool, values=values)
    how = "changed" if all(texts) else "was added" if texts[1] else "was dropped"
    if texts[0].split() == texts[1].split():
        how = "changed in white space only"
    how = how.replace("was", "were") if key == "instructions" else how
    return change(rule, path, say(f"{{}} {how}.", what), tool=tool, values=values, wording=tuple(texts))


def describe_edit(what: Sentence, before: str | None, after: str | None, verb: str = "changed") -> Sentence:
    if before is None:
        return say("{} is now {}.", what, after)
    if after is None:
        return say("{}, {}, was dropped.", what, before)
    return say(f"{{}} {verb} from {{}} to {{}}.", what, before, after)


def _shown(value: Any) -> str | None:
    return None if value is _ABSENT else literal(value)


def capitalised(sentence: Sentence) -> Sentence:
    (text, is_untrusted), *rest = sentence.parts
    return sentence if is_untrusted else Sentence(((text[0].upper() + text[1:], False), *rest))
