"""The grammar of launchers: commands such as `uvx NAME` and `npx NAME`, which fetch a package and run it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from driftgate.errors import EvolutionError
from driftgate.launch.prepare import command_words

_PYTHON_LAUNCHERS = ("uvx", "uv tool run", "pipx run")
_NODE_LAUNCHERS = ("npx", "npm exec", "npm x", "pnpx", "pnpm dlx", "yarn dlx", "bunx", "bun x")
# The options that name the package, where the command has another name.
PACKAGE_OPTIONS = ("--from", "--spec", "--package")
_OPTIONS_WITH_A_VALUE = (
    *PACKAGE_OPTIONS,
    *("--with", "--with-editable", "--with-requirements", "--python", "--index", "--index-url", "--default-index"),
    *("--extra-index-url", "--registry", "--directory", "--project", "--prefix", "--env-file", "--workspace"),
    *("--extra", "--group", "--allow-scripts", "--allow-build", "--loglevel", "--prerelease", "--refresh-package"),
)
# The same letter means different things to Python's tools and to Node's.
_PYTHON_LETTERS = {"-p": "--python", "-w": "--with", "-i": "--index-url", "-q": "--quiet", "-n": "--no-cache"}
_NODE_LETTERS = {"-p": "--package", "-w": "--workspace", "-y": "--yes", "-q": "--quiet", "-s": "--silent"}


@dataclass(frozen=True)
class Launcher:
    """One use of a launcher, taken apart."""

    options: tuple[tuple[str, str], ...]  # its own, each by its long name and with its value
    command: tuple[str, ...]  # what it runs. The first word names the package too, unless an option does

    def values_of(self, *names: str) -> list[str]:
        return [value for name, value in self.options if name in names]


def launcher_in(words: Sequence[str]) -> Launcher | None:
    """`None` unless the words start with a launcher."""
    if not words:
        return None
    program, *rest = words
    for spelling in (*_PYTHON_LAUNCHERS, *_NODE_LAUNCHERS):
        name, *subcommand = spelling.split()
        if name != program_name(program):
            continue
        letters = _PYTHON_LETTERS if spelling in _PYTHON_LAUNCHERS else _NODE_LETTERS
        # Options may also stand before the sub-command, as in `pnpm --silent dlx`.
        outer = split_options(rest, letters)
        if list(outer.command[: len(subcommand)]) != subcommand:
            continue
        inner = split_options(outer.command[len(subcommand) :], letters)
        command = list(inner.command)
        if name == "npm" and "--" not in rest[: len(rest) - len(command)] and "--" in command:
            command.remove("--")  # `npm exec NAME -- --flag` passes on only the flag
        return Launcher(outer.options + inner.options, tuple(command))

    if program_name(program) == "uv" and rest[:1] == ["run"]:
        return _spelled_out_uvx(split_options(rest[1:], _PYTHON_LETTERS))
    return None


def _spelled_out_uvx(run: Launcher) -> Launcher | None:
    """`uv run --with NAME NAME` does what `uvx NAME` does."""
    for option in run.options:
        name, value = option
        if name == "--with" and run.command[:1] == (without_version(value),):
            others = tuple(other for other in run.options if other != option)
            return Launcher((*others, ("--from", value)), run.command)
    return None


def split_options(arguments: Sequence[str], letters: dict[str, str] = _PYTHON_LETTERS) -> Launcher:
    """The options at the start of the arguments, and the command that follows them."""
    options = []
    rest = list(arguments)
    while rest and rest[0].startswith("-"):
        spelled, has_value, value = rest.pop(0).partition("=")
        name = letters.get(spelled, spelled)
        if name in _OPTIONS_WITH_A_VALUE and not has_value and rest:
            value = rest.pop(0)
        if name != "--":
            options.append((name, value))
    return Launcher(tuple(options), tuple(rest))


def words_of(command: str | tuple[str, ...] | None) -> list[str]:
    """A command's words, even if it could not be started as it is written."""
    try:
        return command_words(command)
    except EvolutionError:
        return str(command).split()


def program_name(word: str) -> str:
    """`npx` for `/usr/bin/npx` and for `npx.cmd`."""
    name = PurePosixPath(word.replace("\\", "/")).name
    return re.sub(r"\.(exe|cmd)$", "", name)


def is_interpreter(program: str) -> bool:
    return re.fullmatch(r"python[\d.]*", program) is not None


def without_version(package: str) -> str:
    """The name in `notes[cli]==1.2` or `@acme/notes@latest`."""
    # A scope's `@` comes first, and starts no version.
    return package[:1] + re.split(r"[@=<>~!\[]", package[1:])[0]
