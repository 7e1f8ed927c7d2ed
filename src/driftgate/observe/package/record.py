"""What trying a package showed, and its form as JSON. A fork's snapshot carries it, so reading trusts nothing."""

from dataclasses import asdict, dataclass
from typing import Any, Literal, get_args

from driftgate.compare.changes import CallEvidence
from driftgate.contract.model import Item
from driftgate.text import shorten

Stage = Literal["pack", "install", "command", "start", "behaviour"]
Cause = Literal["registry", "tool", "manifest", "slow", "versions", "other"]

_MAX_CHARACTERS = 4_000
MAX_ENTRIES = 100


@dataclass(frozen=True)
class Fault:
    """How a package failed."""

    stage: Stage
    detail: str = ""  # the most telling line of the log, the missing command, or the first difference
    breaks: tuple[str, ...] = ()  # for "behaviour": the rule and path of each difference
    call: CallEvidence | None = None  # the first listed call that fares worse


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
class Trial:
    launches: str  # the key of the launches that were tried
    fault: Fault | None = None
    culprits: tuple[Culprit, ...] = ()  # if there are none, the fault is the package's own
    launch_fault: Fault | None = None  # with the base's command and variables
    obstacle: Obstacle | None = None
    undeclared: tuple[str, ...] = ()  # what it imports, and finds only because another dependency brings it
    needs_scripts: bool = False  # it fails where install scripts are not run
    has_shrinkwrap: bool = False
    siblings: tuple[str, ...] = ()  # the folders of the workspace's packages that were packed with it

    def to_json(self) -> Item:
        return asdict(self, dict_factory=_with_lists)


def read_trial(value: Any) -> Trial | None:
    """`None` unless the value is a whole record."""
    try:
        return Trial(
            launches=_text(value["launches"]),
            fault=_fault(value["fault"]),
            culprits=tuple(_culprit(entry) for entry in _list(value["culprits"])),
            launch_fault=_fault(value["launch_fault"]),
            obstacle=_obstacle(value["obstacle"]),
            undeclared=tuple(_text(name) for name in _list(value["undeclared"])),
            needs_scripts=value["needs_scripts"] is True,
            has_shrinkwrap=value["has_shrinkwrap"] is True,
            siblings=tuple(_text(folder) for folder in _list(value["siblings"])),
        )
    except (KeyError, TypeError):
        return None


def _with_lists(pairs: list[tuple[str, Any]]) -> Item:
    fields = dict(pairs)
    for name, value in pairs:
        if isinstance(value, tuple):
            fields[name] = list(value)
    return fields


def _fault(value: Any) -> Fault | None:
    if value is None:
        return None
    breaks = tuple(_text(entry) for entry in _list(value["breaks"]))
    return Fault(_one_of(Stage, value["stage"]), _text(value["detail"]), breaks, _call(value["call"]))


def _call(value: Any) -> CallEvidence | None:
    if value is None:
        return None
    if not isinstance(value["arguments"], dict):
        raise TypeError
    return CallEvidence(_text(value["tool"]), value["arguments"], _text(value["before"]), _text(value["after"]))


def _culprit(value: Any) -> Culprit:
    return Culprit(_text(value["name"]), _text(value["working"]), _text(value["newest"]))


def _obstacle(value: Any) -> Obstacle | None:
    if value is None:
        return None
    return Obstacle(_one_of(Cause, value["cause"]), _text(value["subject"]), _text(value["log"]))


def _one_of(choices: Any, value: Any) -> Any:
    if value not in get_args(choices):
        raise TypeError
    return value


def _list(value: Any) -> list[Any]:
    if not isinstance(value, list):
        raise TypeError
    return value[:MAX_ENTRIES]


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise TypeError
    return shorten(value, _MAX_CHARACTERS)
