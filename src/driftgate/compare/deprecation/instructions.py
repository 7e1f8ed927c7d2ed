"""Announcements in a server's `instructions`: of tools by name, or of the whole server."""

import re
from collections.abc import Collection, Iterator

from driftgate.compare.deprecation import prose
from driftgate.compare.deprecation.definitions import is_tool_deprecated
from driftgate.contract.items import object_at
from driftgate.contract.model import Contract

_WHOLE_SERVER = re.compile(
    r"""
    \W*+ (?:this|the) [ ]
    (?: (?!(?:of|in|on|for|to|from)[ ]) [\w.-]+ [ ] ){0,6}  # its name, and not "the transport of this"
    server [ ] (?: \([^()]{0,80}\) [ ] )?
    (?: (?:is|has[ ]been) [ ] (?:now[ ]|being[ ])? (?:deprecated|retired|replaced|superseded)
      | is [ ] no[ ]longer [ ] (?:maintained|supported)
      | will [ ] be [ ] (?:removed|retired|shut|replaced)
      | will [ ] no[ ]longer [ ] (?:be[ ]maintained|be[ ]supported|receive) )
    """,
    re.IGNORECASE | re.VERBOSE,
)
# "Older tools (deprecated):" or "Deprecated tools:".
_LIST_HEADING = re.compile(r"(?:\(deprecated\)|^\W*+deprecated(?: tools?)?|^\W*+deprecation notice)\**:", re.IGNORECASE)
_LIST_END = re.compile(rf"[;(]| [{prose.DASHES}] |: |\.$")
_LIST_SEPARATOR = re.compile(r", and |, | and ")
# "The `a` and `b` tools are deprecated" or "`a` (deprecated)".
_STATEMENT = re.compile(
    rf"(?:the )?(?:tools? )?(?P<names>.{{1,400}}?)(?: tools?)? (?:{prose.IS_DEPRECATED}|{prose.TAG})", re.IGNORECASE
)


def deprecated_tools(contract: Contract) -> set[str]:
    """The names of the tools that are announced one by one, in their definitions or in the instructions."""
    tools = contract.tools or []
    announced = {tool["name"] for tool in tools if is_tool_deprecated(tool)}
    announced.update(_named_as_deprecated(_instructions(contract), {tool["name"] for tool in tools}))
    return announced


def is_server_deprecated(contract: Contract) -> bool:
    """Whether the instructions open with a notice about the whole server."""
    has_label = False
    for sentence in prose.own_sentences(_instructions(contract)):
        if label := prose.LABEL.match(sentence):
            has_label = True
            sentence = sentence[label.end() :].strip("*_ ")
        if not sentence or sentence.startswith("#"):
            continue
        # With no label in front, "the server" could be one that this server talks to.
        is_about_itself = has_label or sentence.lower().startswith("this ")
        return is_about_itself and _WHOLE_SERVER.match(sentence) is not None
    return False


def _instructions(contract: Contract) -> str:
    instructions = object_at(contract.greeting).get("instructions")
    if prose.mentions_deprecation(instructions):
        return instructions
    return ""


def _named_as_deprecated(instructions: str, tools: Collection[str]) -> Iterator[str]:
    is_under_heading = False
    for line in filter(None, prose.lines_of(instructions)):
        bullet = prose.BULLET.match(line)
        if bullet:
            line = line[bullet.end() :]
        if not bullet or line.endswith(":"):
            # A heading that is itself a bullet does not show where its list ends.
            is_under_heading = not bullet and _ends_in_heading(line)
        elif is_under_heading:
            yield from _leading_names(line, tools)
        for sentence in prose.sentences_of(line):
            yield from _named_in_statement(sentence, tools) or _named_after_heading(sentence, tools)


def _ends_in_heading(line: str) -> bool:
    heading = _LIST_HEADING.search(line)
    return heading is not None and not line[heading.end() :].strip("* ")


def _named_after_heading(sentence: str, tools: Collection[str]) -> list[str]:
    heading = _LIST_HEADING.search(sentence)
    if not heading:
        return []
    rest = sentence[heading.end() :].lstrip("* ")
    return _leading_names(rest, tools) or _named_in_statement(rest, tools)


def _named_in_statement(sentence: str, tools: Collection[str]) -> list[str]:
    if not prose.mentions_deprecation(sentence):
        return []
    statement = _STATEMENT.match(sentence)
    if not statement:
        return []
    return _names(statement["names"], tools, needs_quotes=True)


def _leading_names(text: str, tools: Collection[str]) -> list[str]:
    names, *_ = _LIST_END.split(text, maxsplit=1)
    return _names(names, tools, needs_quotes=False)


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
