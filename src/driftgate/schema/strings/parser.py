"""Parse an ECMA-262 pattern that regress has already accepted."""

import re

from driftgate.schema.strings import charsets
from driftgate.schema.strings.charsets import CharSet
from driftgate.schema.strings.syntax import (
    ANYTHING,
    EMPTY,
    END,
    START,
    Chars,
    Choice,
    Concat,
    Inexact,
    Look,
    Node,
    Repeat,
    walk,
)

_DEEPEST_NESTING = 60
_CLASS_ESCAPES = {"d": charsets.DIGIT, "w": charsets.WORD, "s": charsets.SPACE}
_CONTROL_ESCAPES = {"b": 8, "t": 9, "n": 10, "v": 11, "f": 12, "r": 13}
_SHORT_QUANTIFIERS = {"*": (0, None), "+": (1, None), "?": (0, 1)}
_WORD = Chars(charsets.WORD)


class ForeignSyntaxError(Exception):
    """The pattern uses another dialect's syntax, to which ECMA-262 gives a meaning that nobody intends."""


class TooDeepError(Exception):
    """Groups nest too deeply to follow by recursion."""


def parse(source: str, unicode: bool) -> Node:
    """The tree of `source`, read with the `u` flag if `unicode` and otherwise by the web's lenient grammar."""
    return _Parser(source, unicode).parse()


def _word_boundary(negated: bool) -> Node:
    after_word = Concat((Look(_WORD, behind=True, negated=False), Look(_WORD, behind=False, negated=not negated)))
    after_other = Concat((Look(_WORD, behind=True, negated=True), Look(_WORD, behind=False, negated=negated)))
    return Choice((after_word, after_other))


def _looks_ahead(node: Node) -> bool:
    return any(isinstance(part, Look) and not part.behind for part in walk(node))


def _is_plain(node: Node) -> bool:
    return not any(isinstance(part, Look | Inexact) for part in walk(node))


def _as_set(member: int | CharSet) -> CharSet:
    return charsets.single(member) if isinstance(member, int) else member


class _Parser:
    def __init__(self, source: str, unicode: bool) -> None:
        self._source = source
        self._unicode = unicode
        self._position = 0
        self._depth = 0
        self._groups_opened = 0
        self._closed_groups: dict[int, Node] = {}
        self._highest_reference = 0
        self._has_modifiers = False
        self._class_may_continue = False

    def parse(self) -> Node:
        tree = self._choice()
        if self._position < len(self._source) or self._highest_reference > self._groups_opened:
            raise ForeignSyntaxError
        return tree

    def _take(self, expression: str) -> re.Match[str] | None:
        match = re.compile(expression).match(self._source, self._position)
        if match:
            self._position = match.end()
        return match

    def _skip(self, text: str) -> bool:
        found = self._source.startswith(text, self._position)
        self._position += len(text) if found else 0
        return found

    def _next(self) -> str:
        if self._position == len(self._source):
            raise ForeignSyntaxError
        self._position += 1
        return self._source[self._position - 1]

    def _choice(self) -> Node:
        branches = [self._concat()]
        while self._skip("|"):
            branches.append(self._concat())
        return branches[0] if len(branches) == 1 else Choice(tuple(branches))

    def _concat(self) -> Node:
        items = []
        while self._position < len(self._source) and self._source[self._position] not in "|)":
            items.append(self._quantified(self._atom()))
        return items[0] if len(items) == 1 else Concat(tuple(items))

    def _quantified(self, atom: Node) -> Node:
        # Laziness changes which match is found, never whether there is one.
        match = self._take(r"(?:([*+?])|\{([0-9]+)(,?)([0-9]*)\})\??")
        if not match:
            return atom
        if match[1]:
            return Repeat(atom, *_SHORT_QUANTIFIERS[match[1]])
        most = match[4] if match[3] else match[2]
        return Repeat(atom, int(match[2]), int(most) if most else None)

    def _atom(self) -> Node:
        match self._next():
            case "^":
                return START
            case "$":
                return END
            case ".":
                return Chars(charsets.DOT)
            case "(":
                return self._group()
            case "[":
                return Chars(self._class())
            case "\\":
                return self._atom_escape()
            case "{" if self._take(r",[0-9]*\}"):  # Python's a{,3}
                raise ForeignSyntaxError
            case "]" if self._class_may_continue:  # []a], [[:alpha:]] and [a-z&&[^b]]
                raise ForeignSyntaxError
            case literal:
                return Chars(charsets.single(ord(literal)))

    def _group(self) -> Node:
        if look := self._take(r"\?(<?)([=!])"):
            node = Look(self._group_body(), behind=bool(look[1]), negated=look[2] == "!")
            return Inexact(node, EMPTY) if node.behind and _looks_ahead(node.body) else node
        if self._skip("?:"):
            return self._group_body()
        if self._take(r"\?[ims-]+:"):
            self._has_modifiers = True
            return Inexact(self._group_body(), ANYTHING)
        self._take(r"\?<[^>]+>")
        self._groups_opened += 1
        number = self._groups_opened
        self._closed_groups[number] = self._group_body()
        return self._closed_groups[number]

    def _group_body(self) -> Node:
        self._depth += 1
        if self._depth > _DEEPEST_NESTING:
            raise TooDeepError
        body = self._choice()
        self._depth -= 1
        if not self._skip(")"):
            raise ForeignSyntaxError
        return body

    def _atom_escape(self) -> Node:
        if boundary := self._take("[bB]"):
            return _word_boundary(negated=boundary[0] == "B")
        if number := self._take("[1-9][0-9]*"):
            return self._backreference(int(number[0]))
        if re.search(r"\(\?<[^=!]", self._source) and self._take("k<[^>]+>"):
            return Inexact(EMPTY, ANYTHING)
        return Chars(_as_set(self._escape()))

    def _backreference(self, number: int) -> Node:
        self._highest_reference = max(self._highest_reference, number)
        group = self._closed_groups.get(number)
        if group is None or self._has_modifiers or not _is_plain(group):
            return Inexact(EMPTY, ANYTHING)
        # A reference to a group that took no part matches the empty string.
        return Inexact(EMPTY, Repeat(group, 0, 1))

    def _class(self) -> CharSet:
        negated = self._skip("^")
        opened_at = self._position
        intervals: list[tuple[int, int]] = []
        while not self._skip("]"):
            first = self._class_member()
            if not self._take(r"-(?!\])"):
                intervals += _as_set(first)
                continue
            last = self._class_member()
            if isinstance(first, int) and isinstance(last, int):
                intervals.append((first, last + 1))
            else:
                intervals += [*_as_set(first), *_as_set(ord("-")), *_as_set(last)]
        content = self._source[opened_at : self._position - 1]
        self._class_may_continue |= not content or "[" in content.replace("\\[", "")
        members = charsets.merged(intervals)
        return charsets.complement(members) if negated else members

    def _class_member(self) -> int | CharSet:
        character = self._next()
        return self._escape() if character == "\\" else ord(character)

    def _escape(self) -> int | CharSet:
        if pair := self._take(r"u([dD][89abAB][0-9a-fA-F]{2})\\u([dD][c-fC-F][0-9a-fA-F]{2})"):
            return 0x10000 + (int(pair[1], 16) - 0xD800) * 0x400 + int(pair[2], 16) - 0xDC00
        if code := self._take("x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}"):
            return int(code[0][1:], 16)
        if self._unicode and (code := self._take(r"u\{([0-9a-fA-F]+)\}")):
            return int(code[1], 16)
        if self._unicode and (named := self._take(r"([pP])\{([^}]+)\}")):
            members = charsets.unicode_property(named[2])
            return members if named[1] == "p" else charsets.complement(members)
        if control := self._take("c([a-zA-Z])"):
            return ord(control[1]) % 32
        if octal := self._take("0[0-7]{0,2}"):
            return int(octal[0], 8)
        letter = self._next()
        if not (letter.isascii() and letter.isalnum()):
            return ord(letter)
        if letter in _CONTROL_ESCAPES:
            return _CONTROL_ESCAPES[letter]
        if letter.lower() not in _CLASS_ESCAPES:  # \A, \Z, \h, or \p without the unicode flag
            raise ForeignSyntaxError
        members = _CLASS_ESCAPES[letter.lower()]
        return members if letter.islower() else charsets.complement(members)
