"""Real frameworks, clients and servers, each installed once in a folder of its own."""

import functools
import shutil
import subprocess
import sys
from pathlib import Path

HOMES = Path(__file__).parents[2] / ".build" / "reality"
UV = Path(sys.executable).with_name("uv")
RAISE_LOOPBACK = ["sh", "-c", 'ip link set lo up && exec "$@"', "sh"]


def python_home(name, *requirements):
    """A virtual environment. Its interpreter is `bin/python`."""
    home = (HOMES / name).resolve()
    create = [sys.executable, "-m", "venv", "--without-pip", home]
    install = [UV, "pip", "install", "--quiet", "--compile-bytecode", "--python", home, *requirements]
    return _built(home, requirements, [create, install])


def node_home(name, *arguments):
    """A folder with `node_modules`. A script must be inside it to import the packages."""
    home = (HOMES / name).resolve()
    quietly = ["--ignore-scripts", "--no-audit", "--no-fund", "--loglevel", "error"]
    return _built(home, arguments, [["npm", "install", "--prefix", home, *quietly, *arguments]])


def offline(*command, has_loopback=False):
    """The command with no network, where the system allows that."""
    prefix = []
    if _can_cut_network():
        prefix = ["unshare", "-rn", *(RAISE_LOOPBACK if has_loopback else [])]
    return [*prefix, *map(str, command)]


@functools.cache
def _can_cut_network():
    return shutil.which("unshare") is not None and subprocess.run(["unshare", "-rn", "true"]).returncode == 0


def _built(home, wanted, commands):
    stamp = home / "installed.txt"
    if stamp.exists() and stamp.read_text() == repr(wanted):
        return home
    shutil.rmtree(home, ignore_errors=True)
    home.mkdir(parents=True)
    for command in commands:
        subprocess.run(command, check=True)
    stamp.write_text(repr(wanted))
    return home
