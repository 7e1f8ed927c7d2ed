"""Packing a Python project through its sdist and installing the wheel, with uv, or else with build and pip."""

import functools
import importlib.metadata
import importlib.util
import re
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from packaging.utils import canonicalize_name
from packaging.version import Version

from driftgate.observe.package.build_area import BuildArea
from driftgate.observe.package.command import Command
from driftgate.observe.package.ecosystem import Install, Versions
from driftgate.observe.package.python_index import Uv, choose_uv
from driftgate.observe.package.python_source import (
    COMMANDS_FOLDER,
    PRINT_INTERPRETER,
    PRINT_VERSIONS,
    answer_of,
    source_python,
    versions_in,
)
from driftgate.observe.package.record import Blocked, Failed, Fault, Stage
from driftgate.toolchains.workspaces import python_name

_WITH_PINS = ("--constraint", "pins.txt")
_FIRST_PIP_FOR_OTHER_ENVIRONMENTS = Version("22.3")
# As uv and pip write it: `name==2.0`, or the file `name-2.0.tar.gz`.
_RELEASE_IN_LOG = re.compile(r"(\w[\w.-]{0,99}?)(?:==(\d[\w.!+]*\w)|-(\d[\w.!+]*?)(?:\.tar\.gz|-[\w.-]+\.whl))")


class Python:
    def __init__(self, area: BuildArea) -> None:
        self.area = area
        self._wheels: list[Path] = []

    def can_pack_early(self) -> bool:
        return source_python(self.area) is not None

    def pack(self) -> None:
        self._wheels = [self._wheel_of(folder) for folder in self.area.project.published]

    def prepare_for_publishing(self) -> bool:
        return False

    def pack_without_sdist(self) -> bool:
        self._wheels = [self._wheel_of(folder, through_sdist=False) for folder in self.area.project.published]
        return True

    def install(self, extras: tuple[str, ...], pins: Versions) -> Install:
        wheels = [str(wheel) for wheel in self._wheels]
        if extras:
            wheels[0] += f"[{','.join(extras)}]"
        constraints = "".join(f"{name}=={max(versions)}\n" for name, versions in pins.items())
        # Away from the checkout, uv does not obey the project's own settings, as for users it does not.
        folder = self.area.new_folder("install", {"pins.txt": constraints})
        environment = self._new_environment(folder)
        install = Install(folder, environment / COMMANDS_FOLDER)
        if not pins:
            self._install_into(environment, wheels)
            return install

        try:
            self._install_into(environment, [*wheels, *_WITH_PINS])
        except Failed:
            # The project may now ask for more than the source has. Installed afterwards, the pins overrule that.
            self._install_into(environment, wheels)
            pinned = sorted(self.installed_versions(install).keys() & pins.keys())
            self._install_into(environment, [*pinned, *_WITH_PINS])
        return install

    def install_without_scripts(self, pins: Versions) -> Install | None:
        return None

    def argv(self, install: Install, command: Command) -> list[str] | None:
        program = shutil.which(install.commands / command.program)
        if program is None:
            return None
        return [str(program), *command.arguments]

    def source_versions(self) -> Versions:
        python = source_python(self.area)
        if python is None:
            return {}
        versions = versions_in(self.area.run_as_source([*python, "-c", PRINT_VERSIONS]))
        own_names = {python_name(folder) for folder in self.area.project.published}
        own_names |= {canonicalize_name(wheel.name.partition("-")[0]) for wheel in self._wheels}
        return {name: version for name, version in versions.items() if name not in own_names}

    def installed_versions(self, install: Install) -> Versions:
        return versions_in(self.area.run([install.commands / "python", "-c", PRINT_VERSIONS], install.folder))

    def versions_sought(self, log: str) -> Versions:
        versions: dict[str, frozenset[str]] = {}
        for name, in_requirement, in_file_name in _RELEASE_IN_LOG.findall(log):
            versions.setdefault(canonicalize_name(name), frozenset([in_requirement or in_file_name]))
        return versions

    def has_shrinkwrap(self, install: Install) -> bool:
        return False

    def undeclared_imports(self, install: Install) -> list[str]:
        """Every Python installer lays packages out alike."""
        return []

    @functools.cached_property
    def _uv(self) -> Uv | None:
        return choose_uv(self.area)

    @functools.cached_property
    def _interpreter(self) -> str:
        """The source's own Python, without its packages, so that only the packaging and the versions differ."""
        python = source_python(self.area)
        if python is None:
            return sys.executable
        return answer_of(self.area.run_as_source([*python, "-c", PRINT_INTERPRETER])).get("path", sys.executable)

    def _wheel_of(self, folder: Path, *, through_sdist: bool = True) -> Path:
        """Built from the sdist, as a release is, so that it lacks whatever the sdist leaves out."""
        copy = self.area.copy_of(folder)
        output = self.area.new_folder("packed")
        if self._uv is None and through_sdist:
            self._build_with_pip(copy, output)
        elif self._uv is None:
            self._pip("pack", self._new_environment(output), ["wheel", "--no-deps", "--wheel-dir", ".", str(copy)])
        else:
            argv = [self._uv.program, "build", "--python", self._interpreter, "--out-dir", str(output)]
            if not through_sdist:
                argv.append("--wheel")
            self.area.require("pack", self.area.run(argv, copy, self._uv.variables | self._version_without_git()))
        return _only_file(output, "*.whl")

    def _build_with_pip(self, copy: Path, output: Path) -> None:
        if importlib.util.find_spec("build") is None:
            raise Blocked("tool", "uv")
        argv = [sys.executable, "-I", "-m", "build", "--sdist", "--outdir", str(output), str(copy)]
        self._run_with_pip_inside("pack", argv, output)
        sdist = _only_file(output, "*.tar.gz")
        self._pip("pack", self._new_environment(output), ["wheel", "--no-deps", "--wheel-dir", ".", str(sdist)])

    def _version_without_git(self) -> dict[str, str]:
        if (self.area.copy_of(self.area.checkout) / ".git").exists():
            return {}
        name = "SETUPTOOLS_SCM_PRETEND_VERSION"
        return {name: self.area.source.env.get(name, "0.0.0")}

    def _install_into(self, environment: Path, arguments: list[str]) -> None:
        if self._uv is None:
            self._pip("install", environment, ["install", "--no-compile", *arguments])
            return
        argv = [self._uv.program, "pip", "install", "--python", str(environment), *self._fresh_index(), *arguments]
        self.area.require("install", self.area.run(argv, environment.parent, self._uv.variables))

    def _fresh_index(self) -> list[str]:
        """A cached page of the index would hide today's release, and a registry that is down."""
        if self.area.source.env.get("UV_OFFLINE", "0").lower() in ("0", "false"):
            return ["--refresh"]
        return []

    def _new_environment(self, folder: Path) -> Path:
        environment = folder / "environment"
        if self._uv is not None:
            argv = [self._uv.program, "venv", "--no-project", "--python", self._interpreter]
        elif _can_lend_pip():
            argv = [self._interpreter, "-I", "-m", "venv", "--without-pip"]
        else:
            argv = [self._interpreter, "-I", "-m", "venv"]
        done = self.area.run([*argv, environment], folder)
        if done.status != 0:
            raise Blocked("other", "No virtual environment could be made.", self.area.shown(done.log))
        return environment

    def _pip(self, stage: Stage, environment: Path, arguments: list[str]) -> None:
        python = str(environment / COMMANDS_FOLDER / "python")
        pip = [python, "-I", "-m", "pip"]
        if _can_lend_pip():
            pip = [sys.executable, "-I", "-m", "pip", "--python", str(environment)]
        self._run_with_pip_inside(stage, [*pip, *arguments], environment.parent)

    def _run_with_pip_inside(self, stage: Stage, argv: Sequence[str], folder: Path) -> None:
        # On the terminal, pip reports an index that answers with errors just as one that lacks the package.
        log = folder / "pip.log"
        variables = {
            "PIP_LOG": str(log),
            "PIP_RETRIES": self.area.source.env.get("PIP_RETRIES", "2"),
            "PIP_DISABLE_PIP_VERSION_CHECK": "1",
            "PIP_NO_INPUT": "1",
            "PIP_USER": "0",
        }
        done = self.area.run(argv, folder, variables | self._version_without_git())
        if done.status != 0:
            self.area.require(stage, done, self.area.read(log))


@functools.cache
def _can_lend_pip() -> bool:
    """Using our own pip spares the seconds that installing one in each new environment takes."""
    try:
        return Version(importlib.metadata.version("pip")) >= _FIRST_PIP_FOR_OTHER_ENVIRONMENTS
    except importlib.metadata.PackageNotFoundError:
        return False


def _only_file(folder: Path, pattern: str) -> Path:
    for file in folder.glob(pattern):
        return file
    raise Failed(Fault("pack", f"The build wrote no {pattern} file."))
