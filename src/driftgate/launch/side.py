"""A side: one version of the project, in a copy and a Python environment of its own.

The base, a release and `init`'s trial are all sides. Whatever a side installs goes into its own place, and
every path that names the user's checkout or environment is made to name the side's.
"""

import os
import re
import shutil
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from driftgate.contract.spec import ServerSpec
from driftgate.launch.host import Host

Words = TypeVar("Words", str | None, str | tuple[str, ...] | None)

PROGRAMS = "Scripts" if os.name == "nt" else "bin"

# Through these, a side would read the user's own packages or build output, or write to them.
_POINT_AT_THE_USERS = (
    *("PYTHONHOME", "CONDA_PREFIX", "UV_PROJECT_ENVIRONMENT", "UV_SYSTEM_PYTHON", "CARGO_TARGET_DIR"),
    *("PYTHONUSERBASE", "PIP_BREAK_SYSTEM_PACKAGES"),
)
_PATH_IN_TEXT = re.compile(rf"(?<![^\s'\"=])([^\s'\"=;&|]+)[/\\]{PROGRAMS}[/\\]")
_UV_INTO_THE_SYSTEM = re.compile(r"(\buv pip\b.*?) --system\b(?!-)")


@dataclass(frozen=True)
class Revision:
    """The files that a side is made from."""

    name: str  # what a report calls it: a branch or a tag
    write: Callable[[Path], None] = field(compare=False)  # writes the whole repository into a new folder
    folder: str = ""  # the project's, within the repository
    commit: str | None = None  # without one, what was built is never used again
    # Whether the working tree declares and locks the same dependencies, so that its installed ones are the side's too.
    has_same_dependencies: bool = False
    untracked: tuple[str, ...] = ()  # what the working tree holds besides git's files, apart from tools' own
    equals_working_tree: bool = False


@dataclass(frozen=True)
class Side:
    revision: Revision
    place: Path  # holds everything of the side's own
    origin: Host  # where the working tree's servers run
    specs: tuple[ServerSpec, ...]

    @property
    def top(self) -> Path:
        """The copy keeps the checkout's name, which some builds use."""
        return self.place / "copy" / (self.origin.repository.name or "project")

    @property
    def python(self) -> Path:
        return self.place / "python"

    @property
    def has_setup(self) -> bool:
        return bool(self._setups.strip())

    @property
    def borrows_packages(self) -> bool:
        """A side with no setup can only run on what is installed already."""
        return self.revision.has_same_dependencies or not self.has_setup

    def copy_files(self) -> None:
        self.top.parent.mkdir(mode=0o700, parents=True)
        self.top.mkdir()
        self.revision.write(self.top)
        for folder in (self.top / self.revision.folder, self.place / "lib"):  # npx expects `lib` under its prefix
            folder.mkdir(parents=True, exist_ok=True)

    @property
    def node_modules_to_borrow(self) -> list[str]:
        """The working tree's installed Node packages, from the top of the repository, if this side has no setup."""
        folders = set()
        for spec in self.specs if not self.has_setup else ():
            cwd = Path(os.path.normpath(os.path.join(self.revision.folder, spec.cwd or "")))
            if not cwd.is_absolute() and ".." not in cwd.parts:
                folders |= {str(folder / "node_modules") for folder in (cwd, *cwd.parents)}
        return sorted(name for name in folders if os.path.isdir(self.origin.repository / name))

    def node_modules_command(self) -> list[str] | None:
        missing = [name for name in self.node_modules_to_borrow if not os.path.lexists(self.top / name)]
        script, top = str(Path(__file__).with_name("copy_script.py")), str(self.origin.repository)
        return [sys.executable, "-I", "-S", script, top, str(self.top), top, *missing] if missing else None

    @property
    def needs_python(self) -> bool:
        """Making an environment takes a moment, which is spared where nothing can use it."""
        programs = [next(iter(" ".join(_words(spec.command)).split()), "") for spec in self.specs]
        is_self_contained = all(program == "node" or os.path.isabs(program) for program in programs)
        return self.has_setup or not is_self_contained or bool(self._named_environments)

    def python_command(self) -> list[str]:
        """The command that makes the side's Python environment from the one that the project uses."""
        folders = [str(environment / PROGRAMS) for environment in self._named_environments.values()]
        path = os.pathsep.join([*folders, self._variables.get("PATH", os.defpath)])
        python = shutil.which("python3", path=path) or shutil.which("python", path=path) or sys.executable
        command = [python, "-E", str(Path(__file__).with_name("own_python.py")), str(self.python)]
        if self.borrows_packages:
            command.append("--lend")
        if re.search(r"\bpip3?\b", self._setups.replace("uv pip", "")):
            command.append("--pip")
        return command

    @cached_property
    def host(self) -> Host:
        origin, own = self.origin, str(self.place)
        programs = [str(self.python / PROGRAMS), str(self.place / "bin")]
        inherited = self._variables.get("PATH", os.defpath).split(os.pathsep)
        overrides = self._moved_values(origin.env_overrides) | {
            # An environment of the user's stays behind the side's own, since it may hold a tool such as uv.
            "PATH": os.pathsep.join([*programs, *(self._kept_or_moved(folder) for folder in inherited)]),
            **({"VIRTUAL_ENV": str(self.python)} if self.needs_python else {}),
            "PIP_REQUIRE_VIRTUALENV": "1",
            # What is installed "globally" goes away with the side.
            **dict.fromkeys(("NPM_CONFIG_PREFIX", "CARGO_INSTALL_ROOT"), own),
            **dict.fromkeys(("UV_TOOL_BIN_DIR", "PIPX_BIN_DIR", "GOBIN"), str(self.place / "bin")),
            "UV_TOOL_DIR": str(self.place / "uv-tools"),
            "PIPX_HOME": str(self.place / "pipx"),
        }
        kept = {name: value for name, value in origin.environ.items() if name not in _POINT_AT_THE_USERS}
        return replace(
            origin,
            root=self.top / self.revision.folder,
            top=self.top,
            environ=self._moved_values(kept),
            env_overrides=overrides,
            setup=self._moved(origin.setup),
            setup_env=self._moved_values(origin.setup_env),
            progress=lambda line: origin.announce(f"{line} ({self.revision.name})"),
        )

    def spec(self, spec: ServerSpec) -> ServerSpec:
        """The server's settings as this side uses them."""
        return replace(
            spec,
            command=self._moved(spec.command),
            setup=self._moved(spec.setup),
            before_calls=self._moved(spec.before_calls),
            cwd=self._moved(spec.cwd),
            env=self._moved_values(spec.env),
        )

    @property
    def _variables(self) -> dict[str, str]:
        return {**self.origin.environ, **self.origin.env_overrides}

    @property
    def _setups(self) -> str:
        return "\n".join(filter(None, (self.origin.setup, *(spec.setup for spec in self.specs))))

    def _kept_or_moved(self, folder: str) -> str:
        return folder if is_environment(Path(folder).parent) else self._moved(folder) or folder

    def _moved_values(self, variables: Mapping[str, str]) -> dict[str, str]:
        return {name: self._moved(value) or "" for name, value in variables.items()}

    def _moved(self, words: Words) -> Words:
        if words is None:
            return None
        if isinstance(words, tuple):
            return tuple(self._moved(word) or "" for word in words)
        text = _UV_INTO_THE_SYSTEM.sub(r"\1", words)
        text = _PATH_IN_TEXT.sub(self._own_programs, text)
        return self._checkout_in_text.sub(lambda _: str(self.top), text)

    def _own_programs(self, path: re.Match[str]) -> str:
        return os.path.join(self.python, PROGRAMS, "") if path[1] in self._named_environments else path[0]

    @cached_property
    def _checkout_in_text(self) -> re.Pattern[str]:
        spellings = {str(folder) for folder in (self.origin.repository, self.origin.repository.resolve())}
        return re.compile(rf"(?<![\w./-])(?:{'|'.join(map(re.escape, spellings))})(?![\w.-])")

    @cached_property
    def _named_environments(self) -> dict[str, Path]:
        """The user's virtual environments that the settings name, by how they spell them."""
        named = {}
        for spec in self.specs:
            for spelling in _environment_spellings([self._setups, spec.before_calls or "", *_words(spec.command)]):
                folder = Path(re.sub(r"^\$\{?HOME\}?|^~", lambda _: self._variables.get("HOME", ""), spelling))
                # A setup makes the environment that the project keeps in its own folder.
                is_made_by_setup = self.has_setup and not folder.is_absolute()
                folder = self.origin.root / (spec.cwd or "") / folder
                if is_environment(folder) and not is_made_by_setup:
                    named[spelling] = folder
        return named


def is_environment(folder: Path) -> bool:
    return os.path.isfile(folder / "pyvenv.cfg")


def _words(command: str | tuple[str, ...] | None) -> Sequence[str]:
    return [command] if isinstance(command, str) else command or ()


def _environment_spellings(texts: Sequence[str]) -> Iterator[str]:
    for text in texts:
        yield from _PATH_IN_TEXT.findall(text)
