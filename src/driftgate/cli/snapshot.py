"""`driftgate snapshot`"""

import argparse
import sys
from pathlib import Path

from driftgate.check.record import contract_warnings, write_baseline
from driftgate.cli.console import print_verdict, warn
from driftgate.cli.servers import local_servers, project_root, selection
from driftgate.config.published import published_warning
from driftgate.contract.baseline import serialise
from driftgate.contract.masking import differing_paths, mask
from driftgate.contract.model import Contract
from driftgate.contract.observation import Observation
from driftgate.contract.spec import ServerSpec
from driftgate.errors import EvolutionError
from driftgate.files.disk import write_atomically
from driftgate.policy.verdict import ServerResult, Verdict
from driftgate.report.data import dump
from driftgate.report.words import counted
from driftgate.repository.project import CONFIG, baseline_path, load_config
from driftgate.repository.trees import DiskTree
from driftgate.text import literal, say, visible


def run(args: argparse.Namespace) -> int:
    root = project_root(args)
    config = load_config(DiskTree(root))
    ignored = config.policy.ignore_paths
    specs = selection(args).servers(config)
    if not specs:
        raise selection(args).nothing_selected(config)
    _check_output(args.output, specs)

    observed, failures = _observe(root, specs, run_setup=not args.no_setup)
    if args.verify and not failures:
        again, failures = _observe(root, specs, run_setup=False)
        if failures:
            return print_verdict(Verdict(failures), args)
        if unstable := _unstable_paths(observed, again, ignored):
            _print_unstable(args, unstable)
            return 1

    lines = []
    for spec in specs:
        if spec.name in observed:
            if warning := published_warning(spec):
                warn(warning)
            warn_about(spec.name, observed[spec.name])
            lines.append(_write(args, spec.name, observed[spec.name].contract, ignored))

    if failures:
        for line in lines:
            print(line, file=sys.stderr)
        return print_verdict(Verdict(failures), args)
    _print_written(args, observed, lines)
    return 0


def warn_about(server: str, live: Observation) -> None:
    """Say what is probably wrong with a baseline that is about to be written."""
    for warning in (*contract_warnings(live.contract), *live.warnings):
        warn(f"{server}: {warning}")


def _check_output(output: str | None, specs: list[ServerSpec]) -> None:
    if output and len(specs) > 1 and not _is_folder(output):
        advice = say("Name one server, or give a folder by ending it with a slash.")
        raise EvolutionError("USAGE", say("{} is one file, and there are several servers.", output), suggestion=advice)


def _is_folder(output: str) -> bool:
    return output.endswith(("/", "\\")) or Path(output).is_dir()


def _observe(
    root: Path, specs: list[ServerSpec], *, run_setup: bool
) -> tuple[dict[str, Observation], list[ServerResult]]:
    """The servers that answered, and those that failed."""
    observed = {}
    failures = []
    for name, outcome in local_servers(root, run_setup=run_setup)(specs, {}).items():
        if isinstance(outcome, Observation):
            observed[name] = outcome
        else:
            failures.append(ServerResult(name, error=outcome))
    return observed, failures


def _unstable_paths(
    first: dict[str, Observation], second: dict[str, Observation], ignored: tuple[str, ...]
) -> list[str]:
    paths = []
    for name in first:
        paths += differing_paths(mask(first[name].contract, ignored), mask(second[name].contract, ignored))
    return paths


def _write(args: argparse.Namespace, server: str, live: Contract, ignored: tuple[str, ...]) -> str:
    """Write one server's baseline, and say what was done."""
    size = counted(len(live.tools or ()), "tool")
    if live.calls:
        size += f", {counted(len(live.calls), 'call')}"

    if args.output:
        path = Path(args.output, f"{server}.json") if _is_folder(args.output) else Path(args.output)
        write_atomically(path, serialise(live))
        return f"Wrote {visible(str(path))} ({size})."
    if write_baseline(project_root(args), server, live, ignored):
        return f"Wrote {baseline_path(server)} ({size})."
    return f"Unchanged: {baseline_path(server)} ({size})."


def _wants_json(args: argparse.Namespace) -> bool:
    return args.format in ("json", "mcpdrift")


def _print_written(args: argparse.Namespace, observed: dict[str, Observation], lines: list[str]) -> None:
    if _wants_json(args):
        tool_counts = {name: len(live.contract.tools or ()) for name, live in observed.items()}
        sys.stdout.write(dump({"snapshotted": tool_counts}))
    else:
        print(*lines, sep="\n", file=sys.stderr if args.output == "/dev/stdout" else sys.stdout)


def _print_unstable(args: argparse.Namespace, paths: list[str]) -> None:
    if _wants_json(args):
        sys.stdout.write(dump({"snapshotted": {}, "unstable": paths}))
        return
    print(f"These values differ from one start to the next, so nothing was written. To ignore them, add to {CONFIG}:")
    print("\nignore-paths:")
    for path in paths:
        print(f"  - {visible(literal(path, 1000))}")
