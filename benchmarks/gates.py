"""How each tool is called, with its defaults, and how its JSON report names the tools that broke."""

import shlex
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.processes import Run
from benchmarks.releases import DRIFTGATE, MCP_CONTRACT, MCPDRIFT, PYTHON, TOOLGUARD

Json = dict[str, Any]


@dataclass(frozen=True)
class Gate:
    name: str
    program: str
    snapshot_verb: str
    check_verb: str
    server_arguments: Callable[[list[str]], list[str]]
    broken_tools: Callable[[Json], set[str]]

    def snapshot(self, server: list[str], folder: Path) -> Run:
        return Run([self.program, self.snapshot_verb, *self.server_arguments(server)], folder)

    def check(self, server: list[str], folder: Path, *flags: str, exits: tuple[int, ...] = (0,)) -> Run:
        return Run([self.program, self.check_verb, *flags, *self.server_arguments(server)], folder, exits)


def replay(listing: Path, delay: float = 0) -> list[str]:
    return [PYTHON, str(Path(__file__).with_name("replay_server.py")), str(listing), str(delay)]


def changes_of(report: Json) -> list[Json]:
    return [change for result in report["results"] for change in result["changes"]]


def _command_flag(server: list[str]) -> list[str]:
    return ["--command", shlex.join(server)]


def _driftgate_breaks(report: Json) -> set[str]:
    return {change["toolName"] for change in changes_of(report) if change["type"] == "breaking"}


def _mcpdrift_breaks(report: Json) -> set[str]:
    return {change["target"].split(".")[0] for change in changes_of(report) if change["severity"] == "breaking"}


def _mcp_contract_breaks(report: Json) -> set[str]:
    return {change["tool"] for change in report["changes"] if change["severity"] == "breaking"}


def _toolguard_breaks(report: Json) -> set[str]:
    return {change["path"].split(".")[1] for change in report["diff"]["changes"] if change["level"] == "breaking"}


OURS = Gate("driftgate", DRIFTGATE, "snapshot", "check", _command_flag, _driftgate_breaks)
GATES = (
    OURS,
    Gate(MCPDRIFT.package, *MCPDRIFT.command, "snapshot", "check", _command_flag, _mcpdrift_breaks),
    Gate(MCP_CONTRACT.package, *MCP_CONTRACT.command, "snapshot", "check", lambda s: ["--", *s], _mcp_contract_breaks),
    Gate(TOOLGUARD.package, *TOOLGUARD.command, "baseline", "ci", lambda s: [shlex.join(s)], _toolguard_breaks),
)
