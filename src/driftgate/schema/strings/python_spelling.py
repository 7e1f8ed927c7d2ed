"""Respelling a Python pattern in ECMA-262.

pydantic lists a pattern as its author wrote it, and enforces it with Rust's regex crate or with Python's `re`. Only the
syntax is translated here: `\\d`, `\\w` and `.` keep their ECMA-262 meaning, as in every other pattern. Syntax on which
the two engines disagree, such as `a++` and `[a&&b]`, is left alone, and so stays unreadable.
"""

import re
from dataclasses import dataclass

from driftgate.schema.strings.charsets import is_property
from driftgate.schema.strings.scanner import ForeignSyntaxError, Scanner

_POSIX_CLASSES = {
    "alnum": "0-9A-Za-z",
    "alpha": "A-Za-z",
    "ascii": r"\x00-\x7f",
    "blank": r"\t ",
    "cntrl": r"\x00-\x1f\x7f",
    "digit": "0-9",
    "graph": "!-~",
    "lower": "a-z",
    "print": " -~",
    "punct": r"!-\/:-@\[-`\{-~",
    "space": r"\t-\r ",
    "upper": "A-Z",
    "word": r"\w",
    "xdigit": "0-9A-Fa-f",
}
# These hold at the ends of the text only, even where the `m` flag is on.
_ANCHORS = {"A": "(?-m:^)", "Z": "(?-m:$)", "z": "(?-m:$)"}
# Of the other flags, `x` is applied here, and `a`, `u` and `U` do not change whether a text matches.
_SHARED_FLAGS = "ims"
_FLAGS = r"\?([imsxauU]*)(?:-([imsxU]+))?([:)])"


@dataclass
class _Group:
    is_verbose: bool
    # `(?i)` lasts to the end of its group. ECMA-262 has only `(?i:...)`, which each later branch must open again.
    modifiers: tuple[str, ...] = ()

    @property
    def closing(self) -> str:
        return ")" * len(self.modifiers)


def as_ecma(source: str) -> str:
    """The same pattern in ECMA-262. Raises ForeignSyntaxError where its meaning is not certain."""
    return _Translator(source).translate()


class _Translator:
    def __init__(self, source: str) -> None:
        self._scanner = Scanner(source)
        self._groups = [_Group(is_verbose=False)]

    def translate(self) -> str:
        pieces = []
        while not self._scanner.is_done:
            pieces.append(self._piece())
        return "".join(pieces) + self._groups[0].closing

    def _piece(self) -> str:
        scanner = self._scanner
        group = self._groups[-1]
        if group.is_verbose and scanner.take(r"\s+|#.*"):
            return "(?:)" if scanner.sees(r"[0-9]") else ""  # a digit must not join an escape before it
        if count := scanner.take(r"\{(?:([0-9]+)|(?=,))(,[0-9]*)?\}"):
            return "{" + (count[1] or "0") + (count[2] or "") + "}"
        match scanner.next():
            case "\\":
                return self._escape_outside_class()
            case "[":
                return self._class()
            case "(":
                return self._open_group()
            case ")":
                return self._close_group()
            case "|":
                return group.closing + "|" + "".join(group.modifiers)
            case "{" | "}" | "]" as bracket:
                return "\\" + bracket
            case other:
                return other

    def _open_group(self) -> str:
        scanner = self._scanner
        if scanner.take(r"\?#[^)]*\)"):
            return ""
        if reference := scanner.take(r"\?P=(\w+)\)"):
            return rf"\k<{reference[1]}>"
        if flags := scanner.take(_FLAGS):
            return self._set_flags(on=flags[1], off=flags[2] or "", is_own_group=flags[3] == ":")
        self._groups.append(_Group(self._groups[-1].is_verbose))
        if scanner.skip("?P<"):
            return "(?<"
        return "("

    def _set_flags(self, on: str, off: str, is_own_group: bool) -> str:
        group = self._groups[-1]
        is_verbose = "x" in on or (group.is_verbose and "x" not in off)
        opening = _modifier_group(on, off)
        if is_own_group:
            self._groups.append(_Group(is_verbose))
        else:
            group.is_verbose = is_verbose
            group.modifiers += (opening,)
        return opening

    def _close_group(self) -> str:
        if len(self._groups) == 1:
            raise ForeignSyntaxError
        return self._groups.pop().closing + ")"

    def _class(self) -> str:
        scanner = self._scanner
        pieces = ["["]
        if scanner.skip("^"):
            pieces.append("^")
        if scanner.skip("]"):  # in first place, it is a member
            pieces.append(r"\]")
        while not scanner.skip("]"):
            pieces.append(self._class_piece())
        return "".join(pieces) + "]"

    def _class_piece(self) -> str:
        scanner = self._scanner
        posix = scanner.take(r"\[:([a-z]+):\]")
        if posix and posix[1] in _POSIX_CLASSES:
            return _POSIX_CLASSES[posix[1]]
        # Rust reads these as operations on sets, and skips space in a verbose class. Python does neither.
        if posix or scanner.sees(r"\[|&&|--|~~"):
            raise ForeignSyntaxError
        if self._groups[-1].is_verbose and scanner.sees(r"[\s#]"):
            raise ForeignSyntaxError
        if scanner.skip("\\"):
            return self._escape()
        return scanner.next()

    def _escape_outside_class(self) -> str:
        if anchor := self._scanner.take("[AZz]"):
            return _ANCHORS[anchor[0]]
        if self._scanner.sees(r"[<>]|b\{"):  # edges of words in Rust, and plain characters in Python
            raise ForeignSyntaxError
        return self._escape()

    def _escape(self) -> str:
        scanner = self._scanner
        if code := scanner.take(r"[xuU]\{([0-9a-fA-F]+)\}|U([0-9a-fA-F]{8})"):
            return rf"\u{{{code[1] or code[2]}}}"
        if named := scanner.take(r"([pP])(?:([A-Z])|\{([^}]+)\})"):
            return rf"\{named[1]}{{{_property_name(named[2] or named[3])}}}"
        character = scanner.next()
        if character == "a":
            return r"\x07"
        if not character.isascii():
            return character
        if character.isalnum():
            return "\\" + character
        # Python lets any punctuation be escaped, and the `u` flag does not.
        return rf"\x{ord(character):02x}"


def _modifier_group(on: str, off: str) -> str:
    """The opening of an ECMA-262 group that turns these flags on and off."""
    turned_on = "".join(flag for flag in _SHARED_FLAGS if flag in on)
    turned_off = "".join(flag for flag in _SHARED_FLAGS if flag in off)
    if turned_off:
        return f"(?{turned_on}-{turned_off}:"
    return f"(?{turned_on}:"


def _property_name(name: str) -> str:
    """Rust takes a script by its bare name, as in `\\p{Greek}`."""
    if re.fullmatch(r"\w+", name) and not is_property(name):
        return f"Script={name}"
    return name
