"""The servers in the configs that editors and agents keep in a project."""

import re
from pathlib import Path
from typing import Any

from driftgate.contract.items import object_at
from driftgate.contract.spec import ServerSpec
from driftgate.init.manifests import read_editor_json, server_name
from driftgate.init.recipe import as_command
from driftgate.init.secrets import SecretsLeftOut, dummy_variable
from driftgate.launch.secrets import names_a_secret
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
        words.append(portable(argument, root).removeprefix("./") or ".")

    env = {}
    for variable, value in object_at(entry, "env").items():
        env[variable] = _fit_to_commit(variable, portable(str(value), root))

    cwd: str | None = portable(str(entry.get("cwd") or "."), root).removeprefix("./")
    if cwd in (".", ""):
        cwd = None
    return ServerSpec(server_name(name), as_command(SecretsLeftOut().of_command(words)), cwd=cwd, env=env)


def _fit_to_commit(name: str, value: str) -> str:
    """Listing rarely needs the real secret. An editor's own kinds of reference mean nothing to us."""
    if "${" in value or (names_a_secret(name) and not value):
        return dummy_variable(name)
    return SecretsLeftOut().of_value(value, name)
