"""What counts as a secret. Redaction, and `init` when it writes a config, both ask here.

A value is one because of its name, because of its place in a URL, or because it looks generated.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

_SECRET_NAME = re.compile(
    r"token|secret|passw|passphrase|credential|cookie|api.?key|authorization|connection.?string"
    r"|(?<![a-z])(key|pass|pat|auth|dsn)(?![a-z])|(?-i:[a-z]Key$)|^pwd(?-i:(?<!PWD))$",
    re.IGNORECASE,
)
# Such a name says where a secret is or how it is used.
_ABOUT_A_SECRET = re.compile(
    r"[_-](file|path|dir|sock|type|mode|method|header|name|limit|enabled)$|^-*(max|no|use|require|skip|disable)[_-]",
    re.IGNORECASE,
)
_SWITCHES = ("", "true", "false", "none", "null")
_URL_PASSWORD = re.compile(r"://[^/:@\s]*:([^/\s]+)@")
# `name=value`, `"name": "value"`, `Name: Bearer value` and `--name value`, unless the value is a path or a variable.
_NAMED_VALUE = re.compile(
    r"""(?<![\w./-]) (?P<flag>--)? (?P<name>[\w.-]+) (?= (?:["']?\ *[=:]\ *|(?(flag)\ +|(?!))) ["']?
        (?:(?:Bearer|Basic|Token)\ +)?+ (?P<value>[^\s"'&;,$/.~{-][^\s"'&;,]*) )""",
    re.VERBOSE,
)
_SCRIPT = re.compile(r".*\.([cm]?[jt]s|py|json|ya?ml|toml)")


class Secret(NamedTuple):
    value: str
    name: str = ""  # the credential's name that it stood under. Without one, it may well be an ordinary setting


def names_a_secret(name: str) -> bool:
    return bool(_SECRET_NAME.search(name)) and not _ABOUT_A_SECRET.search(name)


def secrets_in(text: str, name: str = "") -> Iterator[Secret]:
    """The secrets in the value of a variable, a header or a flag with this name, or in any other text."""
    if names_a_secret(name) and text.lower() not in _SWITCHES:
        yield Secret(text, name)
        if " " in text:  # in "Bearer TOKEN", the token may be quoted on its own
            yield from (Secret(word, name) for word in text.split()[-1:])
    elif _looks_generated(text):
        yield Secret(text)

    for password in _URL_PASSWORD.findall(text):
        yield Secret(password, "password")
    if "://" in text:  # a webhook's path, or a token in the place of a user
        yield from (Secret(part) for part in re.findall(r"/([^/@?]+)", text) if _looks_generated(part))
    for pair in _NAMED_VALUE.finditer(text):
        if names_a_secret(pair["name"]) and pair["value"].lower() not in _SWITCHES:
            yield Secret(pair["value"], pair["name"])


def secrets_in_argument(word: str, previous: str) -> Iterator[Secret]:
    """The secrets in one word of a command. The word before it may be the flag that names it."""
    name, has_value, value = word.partition("=")
    if has_value and re.fullmatch(r"[\w-]+", name) and value.strip("="):
        yield from secrets_in(value, name)
    # After a flag that takes no value, such as `--auth`, comes another flag or the server's own file.
    is_a_flags_value = previous.startswith("-") and "=" not in previous
    is_a_flags_value &= not word.startswith("--") and not _SCRIPT.fullmatch(word)
    if is_a_flags_value or not (has_value and word.startswith("-")):
        yield from secrets_in(word, previous if is_a_flags_value else "")


def secrets_in_command(words: Sequence[str]) -> Iterator[Secret]:
    for previous, word in pairwise(words):
        yield from secrets_in_argument(word, previous)


def _looks_generated(value: str) -> bool:
    if re.fullmatch(r"[\w+=-]+", value):
        shortest_run = 12
    elif re.fullmatch(r"[\w+=-]+(\.[\w+=-]{6,})+|[A-Za-z0-9+][A-Za-z0-9+/]{39,}=*", value):  # a JWT, or base64
        shortest_run = 16
    else:
        return False
    for run in re.findall(rf"[A-Za-z0-9]{{{shortest_run},}}", value):
        is_jumbled_case = len(run) >= 24 and len(re.findall("[a-z][A-Z]", run)) > len(run) / 6
        if is_jumbled_case or not (run.isalpha() or run.isdigit()):
            return True
    return False
