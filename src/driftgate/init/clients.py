"""The servers in the configs that editors and agents keep in a project."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from driftgate.contract.items import object_at
from driftgate.contract.spec import ServerSpec
from driftgate.init.manifests import read_editor_json, server_name
from driftgate.init.recipe import as_command
from driftgate.launch.secrets import Secret, names_a_secret, secrets_in, secrets_in_argument
from driftgate.toolchains.manifests import strings

_CONFIGS = (".mcp.json", ".vscode/mcp.json", ".cursor/mcp.json")
_PROJECT_VARIABLE = re.compile(r"\$\{(workspaceFolder|workspaceRoot|CLAUDE_PROJECT_DIR)\}")


def client_entries(root: Path) -> list[ServerSpec]:
    """Each entry that has a command. Many are other people's servers, or a published copy of this one."""
    specs = []
    for path in _CONFIGS:
        document = read_editor_json(root / path)
        entries = object_at(document, "mcpServers") | object_at(document, "servers")
        for name, entry in entries.items():
            if isinstance(entry, dict) and isinstance(entry.get("command"), str):
                specs.append(_as_spec(name, entry, root))
    return specs


def portable(text: str, root: Path) -> str:
    """The text with the project's folder as a dot, so that it holds on another machine."""
    text = _PROJECT_VARIABLE.sub(".", text)
    text = re.sub(re.escape(str(root)) + r"(?![\w.-])", ".", text)
    return text.replace("${env:", "${")


def _as_spec(name: str, entry: dict[str, Any], root: Path) -> ServerSpec:
    words = [portable(entry["command"], root)]
    for argument in strings(entry.get("args")):
        word = portable(argument, root).removeprefix("./") or "."
        words.append(_with_dummies(word, secrets_in_argument(word, words[-1])))

    env = {}
    for variable, value in object_at(entry, "env").items():
        env[variable] = _fit_to_commit(variable, portable(str(value), root))

    cwd: str | None = portable(str(entry.get("cwd") or "."), root).removeprefix("./")
    if cwd in (".", ""):
        cwd = None
    return ServerSpec(server_name(name), as_command(words), cwd=cwd, env=env)


def _fit_to_commit(name: str, value: str) -> str:
    """A secret stays in the environment. Listing rarely needs the real one."""
    if "${" in value or (names_a_secret(name) and not value):
        return dummy_variable(name)
    return _with_dummies(value, secrets_in(value, name), name)


def _with_dummies(text: str, secrets: Iterable[Secret], holder: str = "") -> str:
    """Only the secret goes, so that a URL or a flag keeps its form. `holder` is the variable that has the text."""
    names = {}
    for secret in secrets:
        name = holder if holder and secret.value == text else f"{holder}_{secret.name or 'secret'}"
        if "${" not in secret.value:
            names[secret.value] = re.sub(r"[^A-Za-z0-9]+", "_", name).strip("_").upper()
    if not names:
        return text
    places = []
    for value in sorted(names, key=len, reverse=True):
        # In `postgres://app:app@host/app`, only the second is the password.
        is_short_password = f":{value}@" in text and len(value) < 12
        places.append(rf"(?<=:){re.escape(value)}(?=@)" if is_short_password else re.escape(value))
    return re.sub("|".join(places), lambda found: dummy_variable(names[found[0]]), text)


def dummy_variable(name: str) -> str:
    return f"${{{name}:-dummy}}"
