"""The one grammar of `${NAME}`, `${NAME:-default}` and `${calls.ID.PATH}`. `$${` is the text `${`."""

import re
from collections.abc import Callable
from typing import NamedTuple

SCRATCH = "DRIFTGATE_SCRATCH"
WORKFLOW_EXPRESSION = "${{"

_ESCAPE = "$${"
_REFERENCE = re.compile(r"\$\$\{|\$\{\{|\$\{(?:(calls\.[^}]*)|([A-Za-z_][A-Za-z0-9_-]*)(?::-([^}]*))?)\}")


class Reference(NamedTuple):
    text: str  # as it is written
    call: str | None  # `calls.ID.PATH`
    variable: str | None
    default: str | None


def references_in(text: str) -> list[Reference]:
    return [Reference(found[0], *found.groups()) for found in _REFERENCE.finditer(text) if found[0] != _ESCAPE]


def required_variables(text: str) -> list[str]:
    """The variables that the machine must set for this text to expand."""
    names = [reference.variable for reference in references_in(text) if reference.default is None]
    return [name for name in names if name and name != SCRATCH]


def substituted(text: str, value_of: Callable[[Reference], str]) -> str:
    def value(found: re.Match[str]) -> str:
        return "${" if found[0] == _ESCAPE else value_of(Reference(found[0], *found.groups()))

    return _REFERENCE.sub(value, text)
