"""`driftgate snapshot`"""

import argparse
import sys
from collections.abc import Mapping
from itertools import islice
from pathlib import Path

from driftgate.capture.spec import ServerSpec
from driftgate.check.record import contract_warnings, write_baseline
from driftgate.check.request import Outcome
from driftgate.cli.console import print_verdict, warn
from driftgate.cli.servers import live_servers, project_root, selection
from driftgate.contract.baseline import serialise
from driftgate.contract.masking import differing_paths, mask
from driftgate.contract.model import Contract
from driftgate.contract.observation import Observation
from driftgate.errors import EvolutionError
from driftgate.files.disk import write_atomically
from driftgate.policy.verdict import ServerResult, Verdict
from driftgate.report.data import dump
from driftgate.report.summary import counted
from driftgate.repository.project import CONFIG, baseline_path, load_config
from driftgate.repository.trees import DiskTree
from driftgate.text import literal, say, visible

_MAX_WARNINGS = 20


def run(args: argparse.Namespace) -> int:
    root, chosen = project_root(args), selection(args)
    config = load_config(DiskTree(root))
    if not (specs := chosen.servers(config)):
        raise chosen.nothing_selected(config)
    if args.output and len(specs) > 1 and not _is_folder(args.output):
        advice = say("Name one server, or give a folder by ending it with a slash.")
        raise EvolutionError(
            "USAGE", say("{} is one file, and there are several servers.", args.output), suggestion=advice
        )
    outcomes = live_servers(args)(specs, {})
    live = {name: outcome.contract for name, outcome in outcomes.items() if isinstance(outcome, Observation)}
    if args.verify and len(live) == len(outcomes) and (code := _verify(args, specs, live, config.policy.ignore_paths)):
        return code
    lines = [record(args, name, contract, config.policy.ignore_paths) for name, contract in live.items()]
    if len(live) < len(outcomes):
        print(*lines, sep="\n", end="\n" if lines else "", file=sys.stderr)
        return _failed(args, outcomes)
    if args.format in ("json", "mcpdrift"):
        sys.stdout.write(dump({"snapshotted": {name: len(contract.tools or ()) for name, contract in live.items()}}))
    else:
        print(*lines, sep="\n", file=sys.stderr if args.output == "/dev/stdout" else sys.stdout)
    return 0


def record(args: argparse.Namespace, server: str, live: Contract, ignore_paths: tuple[str, ...]) -> str:
    """Write one server's baseline, and say what was done."""
    for warning in islice(contract_warnings(live), _MAX_WARNINGS):
        warn(f"{server}: {warning}")
    tools = counted(len(live.tools or ()), "tool")
    if output := getattr(args, "output", None):
        path = Path(output, f"{server}.json") if _is_folder(output) else Path(output)
        write_atomically(path, serialise(live))
        return f"Wrote {visible(str(path))} ({tools})."
    is_new = write_baseline(project_root(args), server, live, ignore_paths)
    return f"{'Wrote' if is_new else 'Unchanged:'} {baseline_path(server)} ({tools})."


def _is_folder(output: str) -> bool:
    return output.endswith(("/", "\\")) or Path(output).is_dir()


def _failed(args: argparse.Namespace, outcomes: Mapping[str, Outcome]) -> int:
    failures = [
        ServerResult(name, error=error) for name, error in outcomes.items() if isinstance(error, EvolutionError)
    ]
    return print_verdict(Verdict(failures), args)


def _verify(
    args: argparse.Namespace, specs: list[ServerSpec], first: dict[str, Contract], ignored: tuple[str, ...]
) -> int:
    """0 if a second start lists the same, and otherwise the exit code."""
    outcomes = live_servers(argparse.Namespace(**vars(args) | {"no_setup": True}))(specs, {})
    second = {name: outcome.contract for name, outcome in outcomes.items() if isinstance(outcome, Observation)}
    if len(second) < len(outcomes):
        return _failed(args, outcomes)
    paths = [
        path for name in first for path in differing_paths(mask(first[name], ignored), mask(second[name], ignored))
    ]
    if paths and args.format in ("json", "mcpdrift"):
        sys.stdout.write(dump({"snapshotted": {}, "unstable": paths}))
    elif paths:
        print(
            f"These values differ from one start to the next, so nothing was written. To ignore them, add to {CONFIG}:"
        )
        print("\nignore-paths:", *(f"  - {visible(literal(path, 1000))}" for path in paths), sep="\n")
    return 1 if paths else 0


def warn_about(server: str, live: Observation) -> None:
    for warning in live.warnings:
        warn(f"{server}: {warning}")
