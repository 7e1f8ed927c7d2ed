"""Whether a new version number is large enough for what changed."""

from typing import NamedTuple

from packaging.version import InvalidVersion, Version

from driftgate.compare.rules import ChangeType

_FIRST_YEAR = 1000  # a first number from here on is a date


class Release(NamedTuple):
    numbers: tuple[int, int, int]
    is_prerelease: bool

    @property
    def is_date(self) -> bool:
        return self.numbers[0] >= _FIRST_YEAR

    @property
    def is_placeholder(self) -> bool:
        return self.numbers == (0, 0, 0)

    def __str__(self) -> str:
        return ".".join(map(str, self.numbers))


def parse_release(text: str) -> Release | None:
    # npm and Cargo allow any words after the hyphen, which Python's versions do not.
    core, hyphen, _ = text.partition("+")[0].partition("-")
    try:
        version = Version(core)
    except InvalidVersion:
        return None
    return Release((version.major, version.minor, version.micro), bool(hyphen) or version.is_prerelease)


def smallest_release(old: Release, worst: ChangeType) -> Release:
    """Below 1.0, the first number that is not zero is the major one, and any bump will do for an addition."""
    major, minor, patch = old.numbers
    if major > 0 and worst == "breaking":
        return Release((major + 1, 0, 0), False)
    if major > 0 and worst == "non-breaking":
        return Release((major, minor + 1, 0), False)
    if minor > 0 and worst == "breaking":
        return Release((0, minor + 1, 0), False)
    return Release((major, minor, patch + 1), False)
