"""The one grammar of `${NAME}`, `${NAME:-default}` and `${calls.ID.PATH}`. `$${` is the text `${`."""

import re
from collections.abc import Callable, Container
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


def with_dummy_defaults(text: str, variables: Container[str]) -> str:
    """The same text, where each variable that it requires and that is not set falls back on a dummy."""

    def filled(found: re.Match[str]) -> str:
        is_unset = any(name not in variables for name in required_variables(found[0]))
        return f"${{{found[2]}:-dummy}}" if is_unset else found[0]

    return _REFERENCE.sub(filled, text)


def with_defaults(text: str) -> str:
    """The text as on a machine that sets none of the variables which have a default."""
    return _REFERENCE.sub(lambda found: found[0] if found[3] is None else found[3], text)
