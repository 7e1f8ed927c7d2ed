"""The text of the config that `driftgate init` writes."""

import json
import math
import re
import textwrap
from collections.abc import Sequence
from typing import Any

import yaml

from driftgate.contract.spec import ServerSpec
from driftgate.init.recipe import Found
from driftgate.init.suggestions import suggest_calls

_PLAIN = re.compile(r"[A-Za-z_][A-Za-z0-9_./-]*( [A-Za-z0-9_./-]+)*")


def config_text(servers: Sequence[Found], ignore_paths: Sequence[str] = (), *, users_run_releases: bool = False) -> str:
    text = "servers:\n"
    for server in servers:
        spec = server.recipe.spec
        text += textwrap.indent(_block({spec.name: _settings(spec)}), "  ")
        for line in _proposals(server):
            text += f"    {line}\n"

    if users_run_releases:
        text += "# A change may break what no release has had yet.\nusers-run: releases\n"
    if ignore_paths:
        text += "# These differ from one start to the next. No change to them is reported.\n"
        text += ignore_paths_text(ignore_paths)
    return text


def ignore_paths_text(paths: Sequence[str]) -> str:
    return "ignore-paths:\n" + "".join(f"  - {_on_one_line(path)}\n" for path in paths)


def _settings(spec: ServerSpec) -> dict[str, Any]:
    settings: dict[str, Any] = {
        "command": spec.command,
        "url": spec.url,
        "cwd": spec.cwd,
        "setup": spec.setup,
        "env": dict(spec.env),
        "headers": dict(spec.headers),
        "package": spec.package,
        "version-file": spec.version_file,
    }
    if spec.timeout != ServerSpec.timeout:
        settings["timeout"] = int(spec.timeout) if spec.timeout % 1 == 0 else spec.timeout
    return {key: value for key, value in settings.items() if value}


def _proposals(server: Found) -> list[str]:
    """Comments. Those with one `#` are settings to turn on, and those with two explain them."""
    recipe = server.recipe
    lines = []
    if recipe.package and not recipe.spec.package:
        lines.append("## To also check the package that your users install, uncomment this once it works.")
        lines.append(f"# package: {_on_one_line(recipe.package)}")

    if calls := suggest_calls(server.contract):
        lines.append("## These tools look read-only. Every check really makes the calls that you uncomment.")
        lines.append("## Correct the made-up arguments, and then run `driftgate snapshot`.")
        lines.append("# calls:")
    for call in calls:
        entry: dict[str, Any] = {"tool": call.tool}
        if call.arguments:
            entry["arguments"] = call.arguments
        lines.append(f"#   - {_on_one_line(entry)}")
    return lines


class _Dumper(yaml.SafeDumper):
    """Writes a script of several lines as it reads."""

    def represent_scalar(self, tag: str, value: Any, style: str | None = None) -> yaml.ScalarNode:
        return super().represent_scalar(tag, value, "|" if "\n" in value else style)


def _block(value: Any) -> str:
    return yaml.dump(value, Dumper=_Dumper, sort_keys=False, width=math.inf)


def _on_one_line(value: Any) -> str:
    """YAML in printable ASCII, so that nothing which a server supplies can end a comment or hide in one."""
    if isinstance(value, dict):
        members = [f"{_on_one_line(key)}: {_on_one_line(member)}" for key, member in value.items()]
        return "{" + ", ".join(members) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(_on_one_line(item) for item in value) + "]"
    if not isinstance(value, str):
        return json.dumps(value)
    if _PLAIN.fullmatch(value) and yaml.safe_load(value) == value:
        return value
    return yaml.safe_dump(value, default_style='"', width=math.inf).rstrip("\n")
