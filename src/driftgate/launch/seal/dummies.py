"""Made-up credentials in place of a server's real ones."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import replace

from driftgate.errors import EvolutionError
from driftgate.launch.environment import Expander
from driftgate.launch.host import Host
from driftgate.launch.prepare import Launch, command_words
from driftgate.launch.secrets import names_a_secret, secrets_in, secrets_in_command
from driftgate.text import say

# A shorter value could stand in a request by chance, or in a command for another reason.
_DISTINCT_LENGTH = 8
_PLACEHOLDER = re.compile(r"[\w -]{0,30}(dummy|fake|placeholder|example)[\w -]{0,50}", re.IGNORECASE)
# Under a name such as AUTH_PROVIDER or MAX_TOKENS, a plain word or a number is a setting.
_NAMES_THE_SECRET_ITSELF = re.compile(r"(token|secret|password|passwd|api.?key|access.?key|(?<![a-z])pat)$", re.I)
_PLAIN_SETTING = re.compile(r"[A-Za-z][a-z_-]{0,19}|[A-Z_]{1,20}|[\d.]{1,7}")
_NEVER_A_SECRET = re.compile(r"|true|false|none|null|yes|no|on|off|0|1|\w+://.*|[.~]*/[\w./ -]*", re.IGNORECASE)
# Servers check the kind of a token by how it begins: `xoxb-`, `ghp_`, `sk-ant-`, `Bearer `.
_KIND = re.compile(r"(?:(?:Bearer|Basic|Token) )?(?:[A-Za-z]{2,7}[-_](?=.{8})(?:[a-z]{2,4}[-_](?=.{8}))?)?")
_HEXADECIMAL = re.compile(r"[0-9a-f][0-9a-f-]{15,}")


def with_dummies(launch: Launch, host: Host) -> tuple[Launch, tuple[str, ...]]:
    """The launch without its real secrets, and the credentials that it has instead.

    A dummy follows from the secret's name and kind, so both sides and all machines have the same one.
    """
    dummies: dict[str, str] = {}
    expanded = _expanded_variables(launch, host)
    for name, value, default in _credentials(launch, host, expanded):
        dummies.setdefault(value, _dummy(name, value, default))
    credentials = tuple(sorted({dummy.rpartition(" ")[2] for dummy in dummies.values()}))
    # Under any other name, such a value is a secret or an id. It is replaced too, but not taken for the credential.
    for name, value in expanded:
        for secret in secrets_in(value):
            if not secret.name:
                dummies.setdefault(secret.value, _dummy(name, secret.value, None))
    if not dummies:
        return launch, ()
    pattern = re.compile("|".join(_places_of(value) for value in sorted(dummies, key=len, reverse=True)))

    def swap(text: str) -> str:
        return pattern.sub(lambda found: dummies[found[0]], text)

    def swap_variable(name: str, value: str) -> str:
        """`MODE=test` stays as it is, even if a token is `test` too."""
        is_chance = len(value) < _DISTINCT_LENGTH and not names_a_secret(name)
        return value if is_chance else swap(value)

    swapped = replace(
        launch,
        argv=tuple(swap_variable(flag, word) for flag, word in zip(("", *launch.argv), launch.argv, strict=False)),
        env={name: swap_variable(name, value) for name, value in launch.env.items()},
        headers={name: swap(value) for name, value in launch.headers.items()},
        url=launch.url and swap(launch.url),
    )
    return swapped, credentials


def is_credential(name: str, value: str) -> bool:
    if not names_a_secret(name) or _NEVER_A_SECRET.fullmatch(value):
        return False
    return bool(_NAMES_THE_SECRET_ITSELF.search(name)) or not _PLAIN_SETTING.fullmatch(value)


def _expanded_variables(launch: Launch, host: Host) -> list[tuple[str, str]]:
    """The machine's variables that the config names."""
    spec = launch.spec
    expander = Expander(host, launch.scratch)
    for text in (*command_words(spec.command), *spec.env.values(), *spec.headers.values(), spec.url or ""):
        expander.expand(text, say("the config"))
    return expander.used


def _credentials(launch: Launch, host: Host, expanded: list[tuple[str, str]]) -> Iterator[tuple[str, str, str | None]]:
    """Each one's name and value, and what the config falls back on without it."""
    for name, value in sorted(launch.env.items()):
        if is_credential(name, value):
            yield name, value, _default(launch.spec.env.get(name, ""), launch, host)
    inside = [secret for text in (*launch.env.values(), launch.url or "") for secret in secrets_in(text)]
    inside += secrets_in_command(launch.argv)
    for name, value in (*expanded, *((secret.name, secret.value) for secret in inside)):
        if is_credential(name, value):
            yield name, value, None


def _default(configured: str, launch: Launch, host: Host) -> str | None:
    """What `${NAME:-default}` gives on a machine that has no secrets."""
    try:
        value = Expander(replace(host, environ={}), launch.scratch).expand(configured, say("the config"))
    except EvolutionError:
        return None
    return value if value != configured else None


def _dummy(name: str, value: str, default: str | None) -> str:
    """A maintainer's own placeholder is kept, since it has a form that the server accepts."""
    model = default or value
    if len(model) >= _DISTINCT_LENGTH and (default or _PLACEHOLDER.fullmatch(model)):
        return model
    digits = hashlib.sha256(name.encode(errors="replace")).hexdigest()
    kind = next(_KIND.finditer(model))[0] if not _HEXADECIMAL.fullmatch(model) else ""
    rest = model.removeprefix(kind)
    if _HEXADECIMAL.fullmatch(rest):
        return kind + "".join(mark if mark == "-" else digits[at % len(digits)] for at, mark in enumerate(rest))
    return f"{kind}dummy{digits[:31]}"


def _places_of(value: str) -> str:
    """A pattern for a value. A short one counts only as a whole value, a last word or a URL's password."""
    if len(value) >= _DISTINCT_LENGTH:
        return re.escape(value)
    return rf"(?<![^ =]){re.escape(value)}$|(?<=:){re.escape(value)}(?=@)"
