"""Keeping secrets out of a new config, which is committed. Each becomes a reference to a variable."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise

from driftgate.config.selection import Selection
from driftgate.init.recipe import as_command
from driftgate.launch.prepare import command_words
from driftgate.launch.secrets import Secret, secrets_in, secrets_in_argument

_PLACEHOLDER = re.compile(r"(dummy|test|fake|placeholder|example)([-_](key|token|secret))?", re.IGNORECASE)
_SHORT_PASSWORD = 12


def dummy_variable(name: str) -> str:
    return f"${{{name}:-dummy}}"


def without_secrets(chosen: Selection) -> tuple[Selection, dict[str, str]]:
    """The flags of `init` as the config may hold them, and the variables that now have their secrets."""
    # A server that somebody else runs would refuse a dummy.
    left_out = SecretsLeftOut(has_dummies=bool(chosen.command) or not chosen.url)
    words = command_words(chosen.command)
    if (safe := left_out.of_command(words)) != words:
        chosen = replace(chosen, command=str(as_command(safe)))
    url = chosen.url and left_out.of_value(chosen.url)
    env = {name: left_out.of_value(value, name) for name, value in chosen.env.items()}
    headers = {name: left_out.of_value(value, name) for name, value in chosen.headers.items()}
    return replace(chosen, url=url, env=env, headers=headers), left_out.variables


class SecretsLeftOut:
    """Only the secret goes, so that a URL or a flag keeps its form."""

    def __init__(self, *, has_dummies: bool = True) -> None:
        self.variables: dict[str, str] = {}
        self._has_dummies = has_dummies

    def of_command(self, words: Sequence[str]) -> list[str]:
        arguments = [self._replaced(word, secrets_in_argument(word, before)) for before, word in pairwise(words)]
        return [*words[:1], *arguments]

    def of_value(self, value: str, name: str = "") -> str:
        """`name` is that of the variable or the header."""
        return self._replaced(value, secrets_in(value, name), name)

    def _replaced(self, text: str, secrets: Iterable[Secret], holder: str = "") -> str:
        names = {}
        for value, name in secrets:
            has_a_scheme = value.startswith(("Bearer ", "Basic ", "Token "))
            if "${" not in value and not has_a_scheme and not _PLACEHOLDER.fullmatch(value):
                names[value] = holder if holder and name in (holder, "") else f"{holder}_{name or 'secret'}"
        places = []
        for value in sorted(names, key=len, reverse=True):
            # In `postgres://app:app@host/app`, only the second is the password.
            is_short_password = f":{value}@" in text and len(value) < _SHORT_PASSWORD
            places.append(rf"(?<=:){re.escape(value)}(?=@)" if is_short_password else re.escape(value))
        if not places:
            return text
        return re.sub("|".join(places), lambda found: self._reference(names[found[0]], found[0]), text)

    def _reference(self, name: str, secret: str) -> str:
        name = re.sub(r"[^A-Za-z0-9]+", "_", name).strip("_").upper()
        while self.variables.setdefault(name, secret) != secret:
            name += "_2"
        return dummy_variable(name) if self._has_dummies else f"${{{name}}}"
