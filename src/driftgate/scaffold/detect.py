"""Guessing how a project's server is installed and started, from its files."""

import json
import re
import shlex
import shutil
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from driftgate.capture.redaction import names_a_secret
from driftgate.capture.spec import ServerSpec
from driftgate.contract.items import object_at

_PYTHON_FILES = ("server.py", "mcp_server.py", "main.py", "src/server.py", "src/*/server.py", "*/server.py")
_NODE_FILES = ("server.js", "server.mjs", "index.js", "index.mjs")
_NODE_INSTALLS = {
    "package-lock.json": "npm ci",
    "pnpm-lock.yaml": "npx --yes pnpm install --frozen-lockfile",
    "yarn.lock": "npx --yes yarn install --frozen-lockfile",
}
_CLIENT_CONFIGS = (".mcp.json", ".vscode/mcp.json", ".cursor/mcp.json")
_COMMENT_OR_STRING = re.compile(r'("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?\*/|,(?=\s*[}\]])', re.DOTALL)


def guess_servers(root: Path) -> list[ServerSpec]:
    """The likeliest first. A client's config also lists other people's servers, which are left out."""
    project = [*_from_pyproject(root), *_from_package(root)]
    clients = list(_from_clients(root))
    ours = [spec for spec in clients if _points_into(root, spec, project)]
    build = "npm run build" if "build" in object_at(_package(root), "scripts") else None
    guesses = [*ours, *project, *_from_files(root)] or (clients if len(clients) == 1 else [])
    return [replace(spec, setup=build if _is_node(spec) else None) for spec in guesses]


def install_command(root: Path, spec: ServerSpec) -> str | None:
    """What CI must run before it can start the server."""
    program = program_of(spec)
    if _is_node(spec):
        has_dependencies = any(object_at(_package(root), key) for key in ("dependencies", "devDependencies"))
        lock = next((command for name, command in _NODE_INSTALLS.items() if (root / name).exists()), "npm install")
        return lock if has_dependencies else None
    if program in ("uv", "uvx", None):
        return None
    if (root / "requirements.txt").exists():
        return "pip install -r requirements.txt" + ("" if program.startswith("python") else " -e .")
    pyproject = _pyproject(root)
    if "build-system" in pyproject or object_at(pyproject, "project", "scripts"):
        return "pip install -e ."
    return "uv pip install -r pyproject.toml" if object_at(pyproject, "project").get("dependencies") else None


def runs_in_image(root: Path, spec: ServerSpec) -> bool:
    program = program_of(spec)
    scripts = object_at(_pyproject(root), "project", "scripts")
    return program is None or _is_node(spec) or program in scripts or program.startswith(("python", "uv"))


def program_of(spec: ServerSpec) -> str | None:
    return Path(words[0]).name if (words := _words(spec)) else None


def _is_node(spec: ServerSpec) -> bool:
    return program_of(spec) in ("node", "npm", "npx")


def _words(spec: ServerSpec) -> list[str]:
    return spec.command.split() if isinstance(spec.command, str) else list(spec.command or ())


def _name(text: Any) -> str:
    return re.sub(r"[^A-Za-z0-9_-]+", "-", str(text or "").rpartition("/")[2]).strip("-")[:60] or "default"


def _python() -> str:
    return "python" if shutil.which("python") else "python3"


def _from_pyproject(root: Path) -> Iterator[ServerSpec]:
    project = object_at(_pyproject(root), "project")
    scripts = sorted(object_at(project, "scripts").items(), key=lambda script: not re.search("mcp|server", script[0]))
    for script, target in scripts[:2]:
        commands = [f"uv run {script}"] if (root / "uv.lock").exists() and shutil.which("uv") else []
        package = str(target).partition(":")[0].partition(".")[0]
        commands += [script, *([f"{_python()} -m {package}"] if (root / package / "__main__.py").exists() else [])]
        yield from (ServerSpec(_name(project.get("name")), command) for command in commands)


def _from_package(root: Path) -> Iterator[ServerSpec]:
    package = _package(root)
    entries = [package.get("bin"), *object_at(package, "bin").values(), package.get("main")]
    commands = [f"node {shlex.quote(entry.removeprefix('./'))}" for entry in entries if isinstance(entry, str)][:2]
    commands += ["npm start --silent"] if "start" in object_at(package, "scripts") else []
    yield from (ServerSpec(_name(package.get("name")), command) for command in commands)


def _from_files(root: Path) -> Iterator[ServerSpec]:
    name = _name(object_at(_pyproject(root), "project").get("name") or _package(root).get("name"))
    python = "uv run python" if (root / "uv.lock").exists() and shutil.which("uv") else _python()
    for program, patterns in ((python, _PYTHON_FILES), ("node", _NODE_FILES)):
        for file in dict.fromkeys(file for pattern in patterns for file in sorted(root.glob(pattern))):
            # Starting a file that is no server could do anything.
            if re.search(rb"mcp|modelcontextprotocol|jsonrpc", file.read_bytes(), re.IGNORECASE):
                path = file.relative_to(root).as_posix()
                yield ServerSpec(name, f"{program} {shlex.quote(path)}")


def _from_clients(root: Path) -> Iterator[ServerSpec]:
    def portable(text: Any) -> str:
        text = re.sub(r"\$\{(workspaceFolder|workspaceRoot|CLAUDE_PROJECT_DIR)\}", ".", str(text))
        return text.replace(str(root), ".").replace("${env:", "${").removeprefix("./") or "."

    for path in _CLIENT_CONFIGS:
        document = _json(root / path)
        for name, entry in (object_at(document, "mcpServers") | object_at(document, "servers")).items():
            if isinstance(entry, dict) and isinstance(entry.get("command"), str):
                arguments = entry["args"] if isinstance(entry.get("args"), list) else []
                program = entry["command"] if entry["command"].startswith("./") else portable(entry["command"])
                command = " ".join(map(_quoted, [program, *map(portable, arguments)]))
                env = {key: _variable(key, portable(value)) for key, value in object_at(entry, "env").items()}
                cwd = portable(entry.get("cwd") or ".")
                yield ServerSpec(_name(name), command, cwd=None if cwd == "." else cwd, env=env)


def _quoted(word: str) -> str:
    return word if re.fullmatch(r"[\w@%+=:,./${}-]+", word) else shlex.quote(word)


def _variable(name: str, value: str) -> str:
    """The config is committed, so a secret stays in the environment. Listing rarely needs the real one."""
    may_be_secret = names_a_secret(name) or re.search(r"://.*@|[\w-]{24}", value)
    return f"${{{name}:-dummy}}" if may_be_secret or "${" in value else value


def _points_into(root: Path, spec: ServerSpec, project: list[ServerSpec]) -> bool:
    scripts = {_words(other)[-1] for other in project}
    folder = root / (spec.cwd or "")
    words = [word for word in _words(spec) if not Path(word).is_absolute()]
    is_module = "-m" in words and any((folder / word.partition(".")[0]).is_dir() for word in words[1:] if word != ".")
    return is_module or any(word in scripts or (folder / word).is_file() for word in words)


def _pyproject(root: Path) -> dict[str, Any]:
    with suppress(OSError, ValueError):
        return tomllib.loads((root / "pyproject.toml").read_text("utf-8-sig"))
    return {}


def _package(root: Path) -> dict[str, Any]:
    return _json(root / "package.json")


def _json(path: Path) -> dict[str, Any]:
    """Editors allow comments and trailing commas. A file that still cannot be read is only a guess fewer."""
    with suppress(OSError, ValueError, RecursionError):
        text = path.read_text("utf-8-sig")
        for _ in range(2):  # a comma is only trailing once the comment after it is gone
            text = _COMMENT_OR_STRING.sub(lambda match: match[1] or "", text)
        return object_at(json.loads(text))
    return {}
