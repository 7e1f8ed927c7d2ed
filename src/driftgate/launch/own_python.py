"""Makes a side's own Python environment, and lends it the third-party packages of the Python that runs this file.

This file runs as a program of its own, on the project's Python and as the server's user:
`own_python.py ENVIRONMENT [--lend] [--pip]`. A package that was installed from a folder is never lent, since it
may be the change's own code.
"""

import glob
import importlib.metadata
import json
import os
import shutil
import site
import sys
import sysconfig
import venv
from contextlib import suppress

_SCRIPT = """#!/bin/sh
'''exec' "{python}" "$0" "$@"
'''
import sys
from {module} import {name}
sys.exit({function}())
"""


def main(environment: str, lends: bool, needs_pip: bool) -> None:
    packages = _third_party_packages()
    if not lends:
        packages = {name: found for name, found in packages.items() if name == "pip"}
    # Windows has neither links for every user nor scripts that are text.
    if os.name == "nt":
        packages = {}

    if not os.path.exists(environment):
        venv.create(environment, symlinks=os.name != "nt", with_pip=needs_pip and "pip" not in packages)
    if os.name != "nt":
        _lend(packages, environment)


def _third_party_packages() -> "dict[str, importlib.metadata.Distribution]":
    packages: dict[str, importlib.metadata.Distribution] = {}
    for folder in (folder for folder in sys.path if folder.endswith(("site-packages", "dist-packages"))):
        for path in glob.glob(os.path.join(glob.escape(folder), "*-info")):
            found = importlib.metadata.Distribution.at(path)
            with suppress(OSError, ValueError):  # The change's setup may be installing this one right now.
                if not json.loads(found.read_text("direct_url.json") or "{}").get("url", "").startswith("file:"):
                    packages.setdefault(os.path.basename(path).split("-")[0].lower(), found)
    return packages


def _lend(packages: "dict[str, importlib.metadata.Distribution]", environment: str) -> None:
    """The links lie outside the environment, where no installer removes or upgrades anything."""
    lent = environment + "-lent"
    shutil.rmtree(lent, ignore_errors=True)
    os.mkdir(lent)
    for found in packages.values():
        for path in _top_level_paths(found):
            link = os.path.join(lent, os.path.basename(path))
            if not os.path.lexists(link):
                os.symlink(path, link)
        for entry in found.entry_points:
            if entry.group == "console_scripts":
                _write_script(environment, entry.name, entry.value)

    # Otherwise a setup would find the user's own pip, and install into the user's environment.
    for name in ("pip", "pip3", "pip" + sysconfig.get_python_version()):
        _write_script(environment, name, "pip._internal.cli.main:main")
    for folder in site.getsitepackages([environment]):
        if os.path.isdir(folder):
            with open(os.path.join(folder, "zz-lent.pth"), "w", encoding="utf-8") as file:
                file.write(f"import site; site.addsitedir({lent!a})\n")


def _top_level_paths(found: importlib.metadata.Distribution) -> "list[str]":
    folder = str(found.locate_file(""))
    if record := found.read_text("RECORD"):
        names = {line.split(",")[0].split("/")[0] for line in record.splitlines()}
        return [os.path.join(folder, name) for name in names - {"", "..", "__pycache__"}]
    # A system's own packages come with no list of their files.
    names = {*(found.read_text("top_level.txt") or "").split(), str(found.metadata["Name"]).replace("-", "_")}
    patterns = [os.path.join(glob.escape(folder), name + ending) for name in names for ending in ("", "[.-]*")]
    return [path for pattern in patterns for path in glob.glob(pattern) if not path.endswith((".pth", "-link"))]


def _write_script(environment: str, name: str, entry_point: str) -> None:
    path = os.path.join(environment, "bin", os.path.basename(name))
    module, _, function = entry_point.split("[")[0].replace(" ", "").partition(":")
    if os.path.lexists(path) or not function:
        return
    python = os.path.join(environment, "bin", "python")
    with open(path, "w", encoding="utf-8") as file:
        file.write(_SCRIPT.format(python=python, module=module, name=function.split(".")[0], function=function))
    os.chmod(path, 0o755)


if __name__ == "__main__":
    main(sys.argv[1], "--lend" in sys.argv, "--pip" in sys.argv)
