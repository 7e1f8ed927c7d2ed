"""Changes to what validates nothing: descriptions, titles, defaults and metadata. Together we call these notes."""

from collections.abc import Iterator, Mapping
from typing import Any

from driftgate.compare.as_written import ABSENT
from driftgate.compare.changes import SchemaChange, change
from driftgate.compare.deprecation import is_deprecated, is_tool_deprecated, only_adds_announcement
from driftgate.compare.location import Location
from driftgate.schema.values import equal
from driftgate.text import Sentence, literal, say

_WORDING = ("description", "title", "name", "examples", "example", "icons", "$comment", "format")
_RULE_FOR_KEY = {
    "default": "default-changed",
    "instructions": "instructions-changed",
    **dict.fromkeys(_WORDING, "description-changed"),
}
_PROSE = ("description", "instructions")


def note_changes(
    old: Mapping[str, Any], new: Mapping[str, Any], location: Location, subject: str
) -> Iterator[SchemaChange]:
    """One finding for each key that differs. `subject` names the owner of the notes, such as "the tool"."""
    is_announced = _announces_in_prose(old, new, location)
    if is_announced:
        yield change("deprecated", location, capitalised(say("{} is now deprecated.", subject)))
    for key in {**old, **new}:
        before = old.get(key, ABSENT)
        after = new.get(key, ABSENT)
        if equal(before, after) or (is_announced and _is_just_the_announcement(key, before, after)):
            continue
        yield _note_change(key, before, after, location, subject)


def _announces_in_prose(old: Mapping[str, Any], new: Mapping[str, Any], location: Location) -> bool:
    if new.get("deprecated") is True:
        return False  # the keyword is a note like any other
    if location.side is not None or location.surface == "prompts":
        return is_deprecated(new) and not is_deprecated(old)
    if location.tool is not None and not location.steps:
        return is_tool_deprecated(new) and not is_tool_deprecated(old)
    return False


def _is_just_the_announcement(key: str, before: Any, after: Any) -> bool:
    old_text = _as_prose(before)
    if key not in ("description", "title") or old_text is None or not isinstance(after, str):
        return False
    return only_adds_announcement(old_text, after)


def _note_change(key: str, before: Any, after: Any, location: Location, subject: str) -> SchemaChange:
    values = [key, _for_id(before), _for_id(after)]
    if key == "deprecated" and after is True:
        return change("deprecated", location, capitalised(say("{} is now deprecated.", subject)), values=values)
    if key == "deprecated" and before is True:
        description = capitalised(say("{} is no longer deprecated.", subject))
        return change("deprecated", location, description, values=values)

    if key in _RULE_FOR_KEY:
        rule = _RULE_FOR_KEY[key]
        what = say(f"The {key} of {{}}", subject)
    else:
        rule = "metadata-changed"
        what = say("The {} of {}", key, subject)

    if key == "icons":  # which often hold whole images
        return change(rule, location, say("{} changed.", what), values=values)
    old_text = _as_prose(before)
    new_text = _as_prose(after)
    if key not in _PROSE or old_text is None or new_text is None:
        return change(rule, location, describe_edit(what, _shown(before), _shown(after)), values=values)
    how = _how_prose_changed(old_text, new_text)
    if key == "instructions":
        how = how.replace("was", "were")
    return change(rule, location, say(f"{{}} {how}.", what), values=values, wording=(old_text, new_text))


def _as_prose(value: Any) -> str | None:
    """The text of a note, which is empty where there is no note. `None` for a value that is no text."""
    if isinstance(value, str):
        return value
    if value is ABSENT or value is None:
        return ""
    return None


def _how_prose_changed(old: str, new: str) -> str:
    if old.split() == new.split():
        return "changed in white space only"
    if not old:
        return "was added"
    if not new:
        return "was dropped"
    return "changed"


def _for_id(value: Any) -> list[Any]:
    if value is ABSENT:
        return []
    return [value]


def _shown(value: Any) -> str | None:
    if value is ABSENT:
        return None
    return literal(value)


def describe_edit(what: Sentence, before: str | None, after: str | None, verb: str = "changed") -> Sentence:
    if before is None:
        return say("{} is now {}.", what, after)
    if after is None:
        return say("{}, {}, was dropped.", what, before)
    return say(f"{{}} {verb} from {{}} to {{}}.", what, before, after)


def capitalised(sentence: Sentence) -> Sentence:
    """With a capital first letter, unless the sentence opens with a name, whose spelling must stay."""
    (text, is_untrusted), *rest = sentence.parts
    if is_untrusted:
        return sentence
    return Sentence(((text[0].upper() + text[1:], False), *rest))
