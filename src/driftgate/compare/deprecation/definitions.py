"""Announcements in a tool's or a field's own definition: the keyword, the title and the description."""

import re
from collections.abc import Mapping
from typing import Any, Literal

from driftgate.compare.deprecation.prose import DASHES, IS_DEPRECATED, LABEL, TAG, mentions_deprecation, own_sentences
from driftgate.contract.items import object_at

Kind = Literal["tool", "field"]

_TOOL_NOUNS = "tool|function|command|endpoint|server|mcp server"
_FIELD_NOUNS = "field|parameter|param|argument|option|property"
# "This tool is deprecated."
_SPEAKS_OF_ITSELF = {
    "tool": re.compile(rf"\W*+(?:(?:note|warning)\W+)?this (?:{_TOOL_NOUNS}) {IS_DEPRECATED}", re.IGNORECASE),
    "field": re.compile(rf"\W*+(?:(?:note|warning)\W+)?this (?:{_FIELD_NOUNS}) {IS_DEPRECATED}", re.IGNORECASE),
}
# "Read File (Deprecated)" or "Deprecated: Read File".
_TAGGED_TITLE = re.compile(rf"^{TAG}|^deprecated: |{TAG}$| [{DASHES}] deprecated$", re.IGNORECASE)
# "Deprecated: use find_notes instead.", with no word more.
_BARE_ANNOUNCEMENT = re.compile(r"\W{0,6}deprecated\W{0,6}(?:use `?[\w.-]{1,64}`?(?: instead)?\W{0,3})?", re.IGNORECASE)

# What follows "Deprecated:" can show that it is about something else.
# "the `size` and `page` parameters"
_NAMES_FIELDS = re.compile(
    rf"\W*+(?:the )?(?!use )[\w`'\"]++(?:(?:,| and|, and) (?!use )[\w`'\"]++)* (?:{_FIELD_NOUNS})s?\b", re.IGNORECASE
)
# "logging is deprecated"
_NAMES_ANOTHER_THING = re.compile(rf"\W*+(?!this |it ).{{1,80}} {IS_DEPRECATED}", re.IGNORECASE)
# "false", in a table of facts, or "whether the package is old"
_IS_A_FACT = re.compile(r"\W*+(?:(?:no|false|none)\W*+$|whether\b|true (?:if|when)\b)", re.IGNORECASE)


def is_deprecated(notes: Mapping[str, Any]) -> bool:
    """Whether a field's `deprecated`, `title` or `description` announces its end."""
    return _announces(notes, "field")


def is_tool_deprecated(tool: Mapping[str, Any]) -> bool:
    """Whether the tool's own definition announces its end."""
    if _announces(tool, "tool") or _announces(object_at(tool, "annotations"), "tool"):
        return True
    return any(object_at(tool, key).get("deprecated") is True for key in ("_meta", "inputSchema"))


def only_adds_announcement(old: str, new: str) -> bool:
    """Whether the new text is the old one with a bare announcement, and so holds no other news."""
    if old not in new:
        return False
    added = new.replace(old, "", 1).strip()
    return _BARE_ANNOUNCEMENT.fullmatch(added) is not None


def _announces(notes: Mapping[str, Any], kind: Kind) -> bool:
    if notes.get("deprecated") is True:
        return True
    title = notes.get("title")
    if mentions_deprecation(title) and _TAGGED_TITLE.search(title.strip()):
        return True
    description = notes.get("description")
    if not mentions_deprecation(description):
        return False
    for index, sentence in enumerate(own_sentences(description)):
        if _SPEAKS_OF_ITSELF[kind].match(sentence) or _is_labelled(sentence, kind, is_first=index == 0):
            return True
    return False


def _is_labelled(sentence: str, kind: Kind, *, is_first: bool) -> bool:
    label = LABEL.match(sentence)
    if not label:
        return False
    rest = sentence[label.end() :].strip("*_ ")
    if label[0].endswith(":") and _IS_A_FACT.match(rest):
        return False
    if label[0].endswith(":") and kind == "tool" and _NAMES_FIELDS.match(rest):
        return False
    if is_first:
        return True
    is_heading = not rest and not label[0].endswith((".", "!", "]", ")"))  # over a list of other things
    return not is_heading and not _NAMES_ANOTHER_THING.match(rest)
