"""Reading the files that describe a project. One that cannot be read is only a guess fewer."""

import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from driftgate.contract.items import object_at
from driftgate.errors import PassedOver
from driftgate.files.disk import read_file
from driftgate.toolchains.manifests import decoded

MANIFESTS = ("pyproject.toml", "requirements.txt", "setup.py", "package.json", "go.mod", "Cargo.toml")

_COMMENT_OR_STRING = re.compile(r'("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?\*/|,(?=\s*[}\]])', re.DOTALL)
_SIGN_OF_MCP = re.compile(r"mcp|modelcontextprotocol|jsonrpc", re.IGNORECASE)


def read_text(path: Path) -> str:
    with PassedOver(path.name):
        return decoded(read_file(path))
    return ""


def without_comments(text: str) -> str:
    """Editors allow comments and trailing commas in JSON, and READMEs use them."""
    for _ in range(2):  # a comma is only trailing once the comment after it is gone
        text = _COMMENT_OR_STRING.sub(lambda match: match[1] or "", text)
    return text


def read_editor_json(path: Path) -> dict[str, Any]:
    try:
        return object_at(json.loads(without_comments(read_text(path))))
    except (ValueError, RecursionError):
        return {}


def server_name(text: str | None) -> str:
    """A name that is fit for a baseline's file: `tracker` for `@acme/tracker`, but `acme-mcp` for `@acme/mcp`."""
    name = (text or "").rpartition("/")[2]
    if name in ("mcp", "server", "mcp-server", "cli"):
        name = text or name
    return re.sub(r"[^A-Za-z0-9_-]+", "-", name).strip("-")[:60] or "default"


def speaks_of_mcp(file: Path) -> bool:
    """Starting a file that is no server could do anything."""
    return _SIGN_OF_MCP.search(read_text(file)) is not None


def likeliest_servers(names: Iterable[str]) -> list[str]:
    """Of a project's commands, those to try. If some are named like a server, the others are left alone."""
    names = list(names)
    named_so = [name for name in names if re.search("mcp|server", name)]
    named_so.sort(key=lambda name: "mcp" not in name)
    return (named_so or names)[:2]
