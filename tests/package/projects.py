"""Small Python and Node projects whose source works, as files to write into a repository."""

import json
import sys
import venv
from pathlib import Path

from package.registry import module_files, wheel_files

FIXTURES = Path(__file__).parent / "fixtures"
SCHEMA = {"type": "object", "properties": {"id": {"type": ["string", "null"]}}}
PYTHON_SHAPES = f"SCHEMA = {SCHEMA!r}"
NODE_SHAPES = f"exports.schema = {json.dumps(SCHEMA)}"
PYTHON_SERVER = (FIXTURES / "server.py").read_text()
NODE_SERVER = (FIXTURES / "server.js").read_text()
SITE_PACKAGES = f".venv/lib/python3.{sys.version_info.minor}/site-packages"


def config(command, **settings):
    server = {key.replace("_", "-"): value for key, value in settings.items() if value is not None}
    return {".driftgate.yml": json.dumps({"servers": {"notes": {"command": command, **server}}})}


def python_config(package="notes --stdio", command=".venv/bin/python -m notes.server", **settings):
    return config(command, package=package, **settings)


def pyproject(dependencies=("shapes",), script='notes = "notes.server:main"', name="notes", more=""):
    return f"""
[build-system]
requires = []
build-backend = "backend"
backend-path = ["."]

[project]
name = "{name}"
version = "1.0"
dependencies = {json.dumps(list(dependencies))}

[project.scripts]
{script}
{more}
"""


def python_files():
    return {
        ".gitignore": ".venv\n*.egg-info\n__pycache__\n",
        "pyproject.toml": pyproject(),
        "backend.py": (FIXTURES / "backend.py").read_text(),
        "MANIFEST": "notes/*.*",
        "notes/__init__.py": "",
        "notes/server.py": PYTHON_SERVER,
        "notes/notes.txt": "milk",
        **python_config(),
    }


def install_in_source(repo, name, version, code):
    """Puts a dependency in the source's environment, as a lock file would have."""
    if not (repo.path / ".venv").exists():
        venv.create(repo.path / ".venv", symlinks=True)
    repo.write(under(SITE_PACKAGES, wheel_files(name, version, code)))


def node_config(package="notes --stdio", command="node server.js", **settings):
    return config(command, package=package, **settings)


def package_json(**fields):
    manifest = {"name": "@acme/notes", "version": "1.0.0", "bin": "server.js", "dependencies": {"shapes": "^1.0.0"}}
    return json.dumps(manifest | fields)


def node_files():
    return {
        ".gitignore": "node_modules\n",
        "package.json": package_json(),
        "server.js": NODE_SERVER,
        "tool.js": "exports.name = 'read'",
        **node_module("shapes", "1.0.0", NODE_SHAPES),
        **node_config(),
    }


def node_module(name, version, code, **manifest):
    return under(f"node_modules/{name}", module_files(name, version, code, **manifest))


def under(folder, files):
    return {f"{folder}/{name}": content for name, content in files.items()}


def contents(folder):
    """Every file of a checkout, to see that a check left it alone."""
    files = [path for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts]
    return {path: path.read_bytes() for path in files}
