"""Recognising that a server has announced the end of a tool or a field.

Real servers say it in prose, and the word alone proves nothing: a description may speak of deprecated runtimes, or
of two of its own fields. So an announcement is known by its position. A team can let announced removals pass, and
therefore a doubtful wording counts as no announcement.
"""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from driftgate.contract.items import object_at
from driftgate.contract.model import Contract, Tool

# In the patterns, \u2013 and \u2014 are the two long dashes.
_TOOL_NOUNS = "tool|function|command|endpoint|server|mcp server"
_FIELD_NOUNS = "field|parameter|param|argument|option|property"
_IS_DEPRECATED = r"(?:is|are|has been|have been) (?:now )?deprecated\b"

# "Deprecated.", "[DEPRECATED]" or "**Deprecated** — use x", and not "Deprecated runtimes are skipped".
_LABEL = re.compile(
    r"""
    [^\w`"']{0,12} _{0,2} (?:(?:note|warning)\W{1,6})?  # brackets, emphasis or a warning sign
    (?:deprecated|deprecation[ ](?:notice|warning)) [*_]{0,2}
    (?: [ ]?[.:;!\])(\u2013\u2014] | [ ]-{1,2}[ ] | $
      | ,?[ ](?:use|please|in[ ]favou?r|since[ ]v?\d|as[ ]of|alias[ ](?:of|for)|and[ ]will)\b )
    """,
    re.IGNORECASE | re.VERBOSE,
)
_TAG = r"(?:\(deprecated\)|\[deprecated\]|[(\[]deprecated ?[:,;\u2013\u2014-] [^()\[\]]{0,80}[)\]])"
_TAGGED_TITLE = re.compile(rf"^{_TAG}|^deprecated: |{_TAG}$| [\u2013\u2014-] deprecated$", re.IGNORECASE)
# After a label, these show that it is about something else.
_NAMES_A_FIELD = re.compile(rf"\W*(?:the )?(?!this |use )[\w`'\"]+ (?:{_FIELD_NOUNS})s?\b", re.IGNORECASE)
_NAMES_ANOTHER_THING = re.compile(rf"\W*+(?!this |it ).{{1,80}} {_IS_DEPRECATED}", re.IGNORECASE)
_IS_A_VALUE = re.compile(r"\W*(?:no|false|true|yes|none|whether|if)\b(?! longer)", re.IGNORECASE)
_BARE_ANNOUNCEMENT = re.compile(r"\W{0,6}deprecated\W{0,6}(?:use `?[\w.-]{1,64}`?(?: instead)?\W{0,3})?", re.IGNORECASE)

_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.) ")
_BULLET = re.compile(r"(?:[-*+•]|\d+[.)]) ")
_FIELD_ENTRY = re.compile(
    r"[:@]param\b|`[\w.-]+` ?[:(\u2013\u2014-]|(?!deprecated|note|warning)[a-z]\w*(?: \([^()]*\))?: "
)

_WHOLE_SERVER = re.compile(
    r"\W*+(?:this|the) (?:(?!(?:of|in|on|for|to|from) )[\w.-]+ ){0,6}server (?:\([^()]{0,80}\) )?"
    r"(?:(?:is|has been) (?:now |being )?(?:deprecated|retired|replaced|superseded|no longer (?:maintained|supported))"
    r"|will (?:be (?:removed|retired|shut|replaced)|no longer (?:be maintained|be supported|receive)))",
    re.IGNORECASE,
)
_LIST_HEADING = re.compile(r"(?:\(deprecated\)|^\W*+deprecated(?: tools?)?|^\W*+deprecation notice)\**:", re.IGNORECASE)
_LIST_END = re.compile(r"[;(]| [\u2013\u2014-] |: |\.$")
_LIST_SEPARATOR = re.compile(r", and |, | and ")
_SAID_OF_NAMES = re.compile(
    rf"(?:the )?(?:tools? )?(.{{1,400}}?)(?: tools?)? (?:{_IS_DEPRECATED}|{_TAG})", re.IGNORECASE
)


def is_deprecated(notes: Mapping[str, Any]) -> bool:
    """Whether a field's `deprecated`, `title` or `description` announces its end."""
    return _announces(notes, _FIELD_NOUNS)


def is_tool_deprecated(tool: Mapping[str, Any]) -> bool:
    """Whether the tool's own definition announces its end."""
    if _announces(tool, _TOOL_NOUNS) or _announces(object_at(tool, "annotations"), _TOOL_NOUNS):
        return True
    return any(object_at(tool, key).get("deprecated") is True for key in ("_meta", "inputSchema"))


def is_server_deprecated(contract: Contract) -> bool:
    """Whether the instructions open with a notice about the whole server."""
    for sentence in _own_sentences(_instructions(contract)):
        if sentence.startswith("#") and not _mentions_deprecation(sentence):
            continue
        label = _LABEL.match(sentence)
        if label and label.end() == len(sentence):
            continue
        if label:
            return _WHOLE_SERVER.match(sentence[label.end() :]) is not None
        # With no label in front, "the server" could be one that this server talks to.
        return sentence.lower().startswith("this ") and _WHOLE_SERVER.match(sentence) is not None
    return False


def deprecated_tools(contract: Contract) -> set[str]:
    """The names of the tools that are announced one by one, in their definitions or in the instructions."""
    tools: list[Tool] = contract.tools or []
    announced = {tool["name"] for tool in tools if is_tool_deprecated(tool)}
    announced.update(_listed_as_deprecated(_instructions(contract), {tool["name"] for tool in tools}))
    return announced


def only_adds_announcement(old: str, new: str) -> bool:
    """Whether the new text is the old one with a bare "Deprecated: use x instead", and so holds no other news."""
    if old not in new:
        return False
    added = new.replace(old, "", 1).strip()
    return _BARE_ANNOUNCEMENT.fullmatch(added) is not None


def _announces(notes: Mapping[str, Any], nouns: str) -> bool:
    if notes.get("deprecated") is True:
        return True
    title = notes.get("title")
    if _mentions_deprecation(title) and _TAGGED_TITLE.search(str(title).strip()):
        return True
    description = notes.get("description")
    return _mentions_deprecation(description) and _description_announces(str(description), nouns)


def _mentions_deprecation(text: Any) -> bool:
    return isinstance(text, str) and "deprecat" in text.lower()


def _description_announces(description: str, nouns: str) -> bool:
    speaks_of_itself = re.compile(rf"\W*+(?:(?:note|warning)\W+)?this (?:{nouns}) {_IS_DEPRECATED}", re.IGNORECASE)
    for index, sentence in enumerate(_own_sentences(description)):
        if speaks_of_itself.match(sentence):
            return True
        label = _LABEL.match(sentence)
        if not label:
            continue
        rest = sentence[label.end() :]
        if sentence.endswith(":") and index > 0:
            continue  # a heading, over a list of other things
        if label[0].endswith(":") and (_NAMES_A_FIELD.match(rest) or _IS_A_VALUE.match(rest)):
            continue
        if index == 0 or not _NAMES_ANOTHER_THING.match(rest):
            return True
    return False


def _own_sentences(text: str) -> Iterator[str]:
    """The sentences about the item itself. Lists, and sections such as "Args:", describe its fields or its data."""
    for paragraph in _own_paragraphs(text):
        yield from _SENTENCE_END.split(paragraph)


def _own_paragraphs(text: str) -> Iterator[str]:
    paragraph: list[str] = []
    is_in_list = False
    for line in text.splitlines():
        words = " ".join(line.split())
        # A wrapped line that happens to start with "deprecated." goes on with its sentence.
        if paragraph and not words[:1].islower():
            yield " ".join(paragraph)
            paragraph = []
        if not words:
            is_in_list = False
        elif _BULLET.match(words) or _FIELD_ENTRY.match(words):
            is_in_list = True
        elif not is_in_list:
            paragraph.append(words)
            is_in_list = words.endswith(":")
    if paragraph:
        yield " ".join(paragraph)


def _instructions(contract: Contract) -> str:
    instructions = object_at(contract.greeting).get("instructions")
    if _mentions_deprecation(instructions):
        return str(instructions)
    return ""


def _listed_as_deprecated(instructions: str, tools: Collection[str]) -> Iterator[str]:
    is_under_heading = False
    for line in instructions.splitlines():
        words = " ".join(line.split())
        if bullet := _BULLET.match(words):
            words = words[bullet.end() :]
        if bullet and is_under_heading and not words.endswith(":"):
            yield from _leading_names(words, tools)
        elif words:
            heading = _LIST_HEADING.search(words)
            is_under_heading = heading is not None and not bullet and not words[heading.end() :].strip("* ")
        for sentence in _SENTENCE_END.split(words):
            yield from _named_in_sentence(sentence, tools)


def _named_in_sentence(sentence: str, tools: Collection[str]) -> list[str]:
    """From "`a` and `b` are deprecated", "`a` (deprecated): use `b`" or "Older tools (deprecated): `a`, `b`"."""
    if names := _named_in_statement(sentence, tools):
        return names
    heading = _LIST_HEADING.search(sentence)
    if not heading:
        return []
    rest = sentence[heading.end() :].lstrip("* ")
    return _leading_names(rest, tools) or _named_in_statement(rest, tools)


def _named_in_statement(statement: str, tools: Collection[str]) -> list[str]:
    said = _SAID_OF_NAMES.match(statement)
    if not said:
        return []
    return _names(said[1], tools, needs_quotes=True)


def _leading_names(text: str, tools: Collection[str]) -> list[str]:
    return _names(_LIST_END.split(text, maxsplit=1)[0], tools, needs_quotes=False)


def _names(text: str, tools: Collection[str], *, needs_quotes: bool) -> list[str]:
    """The tools in a list such as "`a`, `b` and `c`". Empty if the text holds anything but names."""
    names = []
    for entry in _LIST_SEPARATOR.split(text.strip()):
        name = entry.strip("`*\"'")
        if " " in name:
            return []
        is_plain_word = entry.isalpha() and entry.islower()  # "logging is deprecated" need not mean a tool
        if name in tools and not (needs_quotes and is_plain_word):
            names.append(name)
    return names
