"""What a trial needs from Python's tools or from Node's."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from driftgate.observe.package.build_area import BuildArea
from driftgate.observe.package.command import Command

# By the name of the dependency. Node can hold several versions of one at a time.
Versions = Mapping[str, frozenset[str]]


@dataclass(frozen=True)
class Install:
    folder: Path
    commands: Path  # the folder of its executables


class Ecosystem(Protocol):
    """Packing and installing raise `Failed` if the project is at fault, and `Blocked` if it is not."""

    area: BuildArea

    def can_pack_early(self) -> bool:
        """Whether packing can begin before the source server has run."""

    def pack(self) -> None:
        """Pack the copies of the project and its siblings."""

    def prepare_for_publishing(self) -> bool:
        """Do what publishing would do before it packs. False if there is nothing."""

    def pack_without_sdist(self) -> bool:
        """Pack again, straight from the source. False if packing went through no sdist."""

    def install(self, extras: tuple[str, ...], pins: Versions) -> Install:
        """Install what was packed in a new place, with the newest dependencies apart from those pinned."""

    def install_without_scripts(self, pins: Versions) -> Install | None:
        """The install of those who block install scripts, or `None` if the package has no such script."""

    def argv(self, install: Install, command: Command) -> list[str] | None:
        """The command with its program in the install, or `None` if the install has no such program."""

    def source_versions(self) -> Versions:
        """What the source server runs on, as far as it comes from a registry."""

    def installed_versions(self, install: Install) -> Versions: ...

    def versions_sought(self, log: str) -> Versions:
        """What an install that failed with this log was trying to get."""

    def has_shrinkwrap(self, install: Install) -> bool:
        """Whether the package holds a lock file, which some installers obey and most do not."""

    def undeclared_imports(self, install: Install) -> list[str]:
        """What the package imports, and finds only because of the way that this installer lays things out."""
