"""Putting cases before a tool, through its own CLI and a server that lists them."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby

from benchmarks.gates import Gate, Json, replay
from benchmarks.processes import Outcome, fresh_folder, write_json
from benchmarks.seeding.cases import Case


@dataclass
class Answers:
    broken: set[str] = field(default_factory=set)
    reports: list[Json] = field(default_factory=list)
    seconds: float = 0

    def calls_breaking(self, case: Case) -> bool:
        return case.old["name"] in self.broken

    def is_wrong(self, case: Case) -> bool:
        return self.calls_breaking(case) != case.breaks


def judge(gate: Gate, cases: Sequence[Case]) -> Answers:
    """One check for all the cases of a server. The tool's report says which of them it calls breaking."""
    answers = Answers()
    for server, group in groupby(sorted(cases, key=lambda case: case.server), lambda case: case.server):
        batch = list(group)
        outcome = _check(gate, batch, server, "--json")
        report = json.loads(outcome.output)
        broken = gate.broken_tools(report)
        if strangers := broken - {case.old["name"] for case in batch}:
            raise SystemExit(f"{gate.name} reports breaks that belong to no case: {sorted(strangers)}")
        answers.broken |= broken
        answers.reports.append(report)
        answers.seconds += outcome.seconds
    return answers


def confirm_alone(gate: Gate, case: Case, answers: Answers) -> None:
    """Batching and reading reports must give the answer that a user's CI would get from the exit code."""
    if (_check(gate, [case], "alone").code == 1) != answers.calls_breaking(case):
        raise SystemExit(f"{gate.name} judges {case.old['name']} differently when it is alone")


def _check(gate: Gate, cases: Sequence[Case], name: str, *flags: str) -> Outcome:
    folder = fresh_folder("accuracy", gate.name, name)
    # The same command both times, as a project has.
    listing = write_json(folder / "tools.json", [case.old for case in cases])
    gate.snapshot(replay(listing), folder)()
    write_json(listing, [case.new for case in cases if case.new])
    return gate.check(replay(listing), folder, *flags, exits=(0, 1))()
