"""Reading `package`: the command as users run it, which must be one that the installed package provides."""

import re
import shlex
from dataclasses import dataclass

from driftgate.contract.spec import ServerSpec
from driftgate.errors import EvolutionError
from driftgate.launch.prepare import command_words
from driftgate.text import say
from driftgate.toolchains.launchers import PACKAGE_OPTIONS, Launcher, is_interpreter, launcher_in

# A launcher's options that add no code, and so mean the same for our install as for the published package.
_NEUTRAL_OPTIONS = re.compile(
    r"--(yes|quiet|silent|loglevel|python|(no-)?managed-python|isolated|no-project|refresh(-package)?|no-cache|bun"
    r"|prefer-(on|off)line|no-progress|native-tls|system-certs|allow-(scripts|build))"
)
# These run whatever they are given, so they could start the checkout.
_RUNNERS = ("uv", "poetry", "pdm", "hatch", "npm", "pnpm", "yarn", "bun", "deno", "docker", "sh", "bash", "cmd", "env")
_PYTHON_MODULE = re.compile(r"(-[A-Za-z]+ )*-m [\w.]+( |$)")
_NODE_SCRIPT = re.compile(r"(--[\w=-]+ )*(\./)?node_modules/(?!\S*\.\.)\S+( |$)")
_PLAIN_NAME = re.compile(r"\w[\w.+-]*")
_REQUIREMENT = re.compile(r"(?P<name>(@[\w.-]+/)?\w[\w.-]*)(\[(?P<extras>[\w, .-]*)\])?([@=<>~!][\w.^~*,<>=!-]+)?")


@dataclass(frozen=True)
class Command:
    program: str  # "python", "node", the name of a command, or after `npx` the name of the package
    arguments: tuple[str, ...] = ()  # with nothing expanded
    extras: tuple[str, ...] = ()  # of a Python package, as in `uvx --from 'notes[mcp]' notes`
    is_fetched: bool = False

    @property
    def options(self) -> tuple[str, ...]:
        """The arguments that go to the server, and not to its interpreter."""
        if self.program == "python":
            return self.arguments[self.arguments.index("-m") + 2 :]
        if self.program == "node":
            return self.arguments[self.script_index + 1 :]
        return self.arguments

    @property
    def script_index(self) -> int:
        """Where the file that `node` runs stands among the arguments."""
        return next(index for index, word in enumerate(self.arguments) if not word.startswith("-"))


def read_command(spec: ServerSpec) -> Command:
    words = command_words(spec.package) or [""]
    # A launcher would fetch the published package. What it names is looked up in our own install instead.
    if launcher := launcher_in(words):
        return _fetched(launcher, spec)

    program, *arguments = words
    if is_interpreter(program):
        program = "python"
    if not _comes_from_the_install(program, shlex.join(arguments)):
        raise _unfit(spec)
    return Command(program, tuple(arguments))


def command_fault(spec: ServerSpec) -> EvolutionError | None:
    try:
        read_command(spec)
    except EvolutionError as error:
        return error
    return None


def _comes_from_the_install(program: str, arguments: str) -> bool:
    if program == "python":
        return _PYTHON_MODULE.match(arguments) is not None
    if program == "node":
        return _NODE_SCRIPT.match(arguments) is not None
    return _PLAIN_NAME.fullmatch(program) is not None and program not in _RUNNERS


def _fetched(launcher: Launcher, spec: ServerSpec) -> Command:
    words = launcher.command
    packages = launcher.values_of(*PACKAGE_OPTIONS)
    others = [name for name, _ in launcher.options if name not in PACKAGE_OPTIONS]
    if not words or len(packages) > 1 or not all(map(_NEUTRAL_OPTIONS.fullmatch, others)):
        raise _unfit(spec)

    program = _REQUIREMENT.fullmatch(words[0])
    requirement = _REQUIREMENT.fullmatch((packages or words)[0])
    if program is None or requirement is None or program["name"] in ("python", "node", *_RUNNERS):
        raise _unfit(spec)
    extras = re.findall(r"[\w.-]+", requirement["extras"] or "")
    return Command(program["name"], words[1:], tuple(extras), is_fetched=True)


def _unfit(spec: ServerSpec) -> EvolutionError:
    message = say("The {} of the server {} does not start an installed package.", "package", spec.name)
    advice = say(
        "Name a command that the package installs, such as {}, or write {} or {}.",
        "notes-mcp --stdio",
        "python -m MODULE",
        "node node_modules/NAME/FILE",
    )
    return EvolutionError("INVALID_CONFIG", message, suggestion=advice)
