"""Reading the source of a pattern from left to right."""

import re


class ForeignSyntaxError(Exception):
    """The pattern uses another dialect's syntax, to which ECMA-262 gives a meaning that nobody intends."""


class Scanner:
    def __init__(self, source: str) -> None:
        self.source = source
        self.position = 0

    @property
    def is_done(self) -> bool:
        return self.position >= len(self.source)

    def sees(self, expression: str) -> re.Match[str] | None:
        """Match a Python expression at the position, without moving."""
        return re.compile(expression).match(self.source, self.position)

    def take(self, expression: str) -> re.Match[str] | None:
        """Match a Python expression at the position, and move past it."""
        match = self.sees(expression)
        if match:
            self.position = match.end()
        return match

    def skip(self, text: str) -> bool:
        """Move past `text`, if it comes next."""
        if not self.source.startswith(text, self.position):
            return False
        self.position += len(text)
        return True

    def next(self) -> str:
        if self.is_done:
            raise ForeignSyntaxError
        self.position += 1
        return self.source[self.position - 1]

    def since(self, start: int) -> str:
        return self.source[start : self.position]
