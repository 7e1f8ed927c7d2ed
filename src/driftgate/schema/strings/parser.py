"""Parse an ECMA-262 pattern that regress has already accepted."""

import re

from driftgate.schema.strings import charsets
from driftgate.schema.strings.charsets import CharSet
from driftgate.schema.strings.scanner import ForeignSyntaxError, Scanner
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
_IN_LINE = Chars(charsets.DOT)
_LINE_START = Look(_IN_LINE, behind=True, negated=True)
_LINE_END = Look(_IN_LINE, behind=False, negated=True)


class TooDeepError(Exception):
    """Groups nest too deeply to follow by recursion."""


def parse(source: str, unicode: bool) -> Node:
    """The tree of `source`, read with the `u` flag if `unicode` and otherwise by the web's lenient grammar."""
    return _Parser(source, unicode).parse()


class _Parser:
    def __init__(self, source: str, unicode: bool) -> None:
        self._scanner = Scanner(source)
        self._unicode = unicode
        self._has_named_groups = re.search(r"\(\?<[^=!]", source) is not None
        self._flags: frozenset[str] = frozenset()  # those that a group such as `(?i:...)` has turned on
        self._depth = 0
        self._groups_opened = 0
        self._closed_groups: dict[int, Node] = {}
        self._highest_reference = 0
        self._class_may_continue = False  # in another dialect, an earlier class would still be open

    def parse(self) -> Node:
        tree = self._choice()
        if not self._scanner.is_done or self._highest_reference > self._groups_opened:
            raise ForeignSyntaxError
        return tree

    def _choice(self) -> Node:
        branches = [self._concat()]
        while self._scanner.skip("|"):
            branches.append(self._concat())
        if len(branches) == 1:
            return branches[0]
        return Choice(tuple(branches))

    def _concat(self) -> Node:
        items = []
        while self._scanner.sees("[^|)]"):
            items.append(self._quantified(self._atom()))
        if len(items) == 1:
            return items[0]
        return Concat(tuple(items))

    def _quantified(self, atom: Node) -> Node:
        # A final `?` makes it lazy, which changes which match is found and never whether there is one.
        if short := self._scanner.take(r"([*+?])\??"):
            return Repeat(atom, *_SHORT_QUANTIFIERS[short[1]])
        if exactly := self._scanner.take(r"\{([0-9]+)\}\??"):
            return Repeat(atom, int(exactly[1]), int(exactly[1]))
        if at_least := self._scanner.take(r"\{([0-9]+),\}\??"):
            return Repeat(atom, int(at_least[1]), None)
        if between := self._scanner.take(r"\{([0-9]+),([0-9]+)\}\??"):
            return Repeat(atom, int(between[1]), int(between[2]))
        return atom

    def _atom(self) -> Node:
        start = self._scanner.position
        match self._scanner.next():
            case "^":
                return _LINE_START if "m" in self._flags else START
            case "$":
                return _LINE_END if "m" in self._flags else END
            case ".":
                return Chars(charsets.ANY if "s" in self._flags else charsets.DOT)
            case "(":
                return self._group()
            case "[":
                members = self._class()
            case "\\":
                if special := self._boundary_or_reference():
                    return special
                members = _as_set(self._escape())
            case "{" if self._scanner.sees(r",[0-9]*\}"):  # Python's a{,3}
                raise ForeignSyntaxError
            case "]" if self._class_may_continue:  # []a], [[:alpha:]] and [a-z&&[^b]]
                raise ForeignSyntaxError
            case literal:
                members = charsets.single(ord(literal))
        if "i" in self._flags:
            members = charsets.ignoring_case(members, self._scanner.since(start), self._unicode)
        return Chars(members)

    def _group(self) -> Node:
        if look := self._scanner.take(r"\?(<?)([=!])"):
            return self._lookaround(behind=look[1] == "<", negated=look[2] == "!")
        if modifiers := self._scanner.take(r"\?([ims]*)-?([ims]*):"):
            outer_flags = self._flags
            self._flags = outer_flags.union(modifiers[1]).difference(modifiers[2])
            body = self._group_body()
            self._flags = outer_flags
            return body
        self._scanner.take(r"\?<[^>]+>")
        self._groups_opened += 1
        number = self._groups_opened
        self._closed_groups[number] = self._group_body()
        return self._closed_groups[number]

    def _lookaround(self, behind: bool, negated: bool) -> Node:
        look = Look(self._group_body(), behind, negated)
        if behind and _looks_ahead(look.body):
            return Inexact(look, EMPTY)
        return look

    def _group_body(self) -> Node:
        self._depth += 1
        if self._depth > _DEEPEST_NESTING:
            raise TooDeepError
        body = self._choice()
        self._depth -= 1
        if not self._scanner.skip(")"):
            raise ForeignSyntaxError
        return body

    def _boundary_or_reference(self) -> Node | None:
        """The escapes that do not stand for one character."""
        if boundary := self._scanner.take("[bB]"):
            word = _WORD
            if "i" in self._flags:
                word = Chars(charsets.ignoring_case(charsets.WORD, r"\w", self._unicode))
            return _word_boundary(word, negated=boundary[0] == "B")
        if number := self._scanner.take("[1-9][0-9]*"):
            return self._backreference(int(number[0]))
        if self._has_named_groups and self._scanner.take("k<[^>]+>"):
            return Inexact(EMPTY, ANYTHING)
        return None

    def _backreference(self, number: int) -> Node:
        self._highest_reference = max(self._highest_reference, number)
        group = self._closed_groups.get(number)
        if group is None or "i" in self._flags or not _is_plain(group):
            return Inexact(EMPTY, ANYTHING)
        # A reference to a group that took no part matches the empty string.
        return Inexact(EMPTY, Repeat(group, 0, 1))

    def _class(self) -> CharSet:
        negated = self._scanner.skip("^")
        start = self._scanner.position
        intervals: list[tuple[int, int]] = []
        while not self._scanner.skip("]"):
            intervals += self._class_range()
        content = self._scanner.since(start).removesuffix("]")
        if not content or "[" in content.replace("\\[", ""):
            self._class_may_continue = True
        members = charsets.merged(intervals)
        if negated:
            return charsets.complement(members)
        return members

    def _class_range(self) -> CharSet:
        first = self._class_member()
        if not self._scanner.take(r"-(?!\])"):
            return _as_set(first)
        last = self._class_member()
        if isinstance(first, int) and isinstance(last, int):
            return ((first, last + 1),)
        # In `[\w-.]` the hyphen is a member.
        return (*_as_set(first), *_as_set(ord("-")), *_as_set(last))

    def _class_member(self) -> int | CharSet:
        if self._scanner.skip("\\"):
            return self._escape()
        return ord(self._scanner.next())

    def _escape(self) -> int | CharSet:
        """What follows a backslash: one code point, or a set such as `\\d`."""
        code_point = self._numbered_escape()
        if code_point is not None:
            return code_point
        if self._unicode and (named := self._scanner.take(r"([pP])\{([^}]+)\}")):
            return _negated_by_capital(charsets.unicode_property(named[2]), named[1])
        letter = self._scanner.next()
        if not (letter.isascii() and letter.isalnum()):
            return ord(letter)
        if letter in _CONTROL_ESCAPES:
            return _CONTROL_ESCAPES[letter]
        if letter.lower() not in _CLASS_ESCAPES:  # \A, \Z, \h, or \p without the unicode flag
            raise ForeignSyntaxError
        return _negated_by_capital(_CLASS_ESCAPES[letter.lower()], letter)

    def _numbered_escape(self) -> int | None:
        scanner = self._scanner
        if pair := scanner.take(r"u([dD][89abAB][0-9a-fA-F]{2})\\u([dD][c-fC-F][0-9a-fA-F]{2})"):
            return ord(bytes.fromhex(pair[1] + pair[2]).decode("utf-16-be"))
        if code := scanner.take("x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}"):
            return int(code[0][1:], 16)
        if self._unicode and (code := scanner.take(r"u\{([0-9a-fA-F]+)\}")):
            return int(code[1], 16)
        if control := scanner.take("c([a-zA-Z])"):
            return ord(control[1]) % 32
        if octal := scanner.take("0[0-7]{0,2}"):
            return int(octal[0], 8)
        return None


def _word_boundary(word: Chars, negated: bool) -> Node:
    after_word = Concat((Look(word, behind=True, negated=False), Look(word, behind=False, negated=not negated)))
    after_other = Concat((Look(word, behind=True, negated=True), Look(word, behind=False, negated=negated)))
    return Choice((after_word, after_other))


def _looks_ahead(node: Node) -> bool:
    return any(isinstance(part, Look) and not part.behind for part in walk(node))


def _is_plain(node: Node) -> bool:
    return not any(isinstance(part, Look | Inexact) for part in walk(node))


def _as_set(member: int | CharSet) -> CharSet:
    if isinstance(member, int):
        return charsets.single(member)
    return member


def _negated_by_capital(members: CharSet, letter: str) -> CharSet:
    """`\\D` is the opposite of `\\d`, and `\\P` of `\\p`."""
    if letter.isupper():
        return charsets.complement(members)
    return members
