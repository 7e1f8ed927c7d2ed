"""What trying a package showed."""

from dataclasses import dataclass
from typing import Literal

from driftgate.compare.changes import CallEvidence
from driftgate.contract.generated import GeneratedCalls

Stage = Literal["pack", "install", "command", "start", "behaviour"]
Cause = Literal["registry", "tool", "manifest", "slow", "versions", "other"]

MAX_ENTRIES = 100


@dataclass(frozen=True)
class Fault:
    """How a package failed."""

    stage: Stage
    detail: str = ""  # the most telling line of the log, the missing command, or the first difference
    breaks: tuple[str, ...] = ()  # for "behaviour": the rule and path of each difference
    call: CallEvidence | None = None  # the first call that fares worse


@dataclass(frozen=True)
class Culprit:
    """A dependency on whose newest version the package fails."""

    name: str
    working: str
    newest: str


@dataclass(frozen=True)
class Obstacle:
    """Why a trial could not be finished."""

    cause: Cause
    subject: str = ""
    log: str = ""


class Blocked(Exception):
    """Ends a trial that met an obstacle."""

    def __init__(self, cause: Cause, subject: str = "", log: str = "", code: str = "") -> None:
        self.obstacle = Obstacle(cause, subject, log)
        self.code = code  # of the error behind it


class Failed(Exception):
    """Ends one attempt at a package that is at fault."""

    def __init__(self, fault: Fault, log: str = "") -> None:
        self.fault = fault
        self.log = log  # all that the tool or the server wrote. It is for clues, and is never shown


@dataclass(frozen=True)
class PackageRecord:
    launches: str  # the key of the launches that were tried
    fault: Fault | None = None
    culprits: tuple[Culprit, ...] = ()  # if there are none, the fault is the package's own
    launch_fault: Fault | None = None  # with the base's command and variables
    obstacle: Obstacle | None = None
    undeclared: tuple[str, ...] = ()  # what it imports, and finds only because another dependency brings it
    without_scripts: Fault | None = None  # how it fails where install scripts are not run
    has_shrinkwrap: bool = False
    faulty_file: Literal["sdist", "wheel"] | None = None  # of a Python package whose fault is its own
    on_base: "PackageRecord | None" = None  # the base's own package, which is tried only where the change's fails
    generated: GeneratedCalls | None = None  # how far the generated calls on the source and the package got
    failed_once: Fault | None = None  # a fault that a second start did not show
