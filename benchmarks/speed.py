"""Time driftgate, as whole processes, beside the least that the same work can cost."""

import json
import shutil
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from benchmarks.corpus import capture_servers
from benchmarks.gates import GATES, OURS, changes_of, replay
from benchmarks.listings import write_pair
from benchmarks.processes import Run, fresh_folder, race, write_json
from benchmarks.publish import hardware, options, publish, table
from benchmarks.releases import DRIFTGATE, EVERYTHING, MCPDRIFT, PYTHON, TRACKER_COMMAND
from benchmarks.seeding.cases import Case, all_cases

_ROUNDS_QUICK, _ROUNDS_CHECK, _ROUNDS_SLOW = 31, 11, 3
_FLOOR, _IMPORT = "the floor", "a bare `import mcp`"
_SERVERS = 8
_WAIT_SECONDS = 1


@dataclass(frozen=True)
class Row:
    work: str
    measured: str
    value: float
    unit: str = "×"  # noqa: RUF001
    limit: float | None = None

    def cells(self) -> list[str]:
        result = f"{self.value:.2f}{self.unit}" if self.unit == Row.unit else f"{self.value:.0f}{self.unit}"
        if self.limit is None:
            return [self.work, self.measured, result, "", ""]
        met = "yes" if self.value <= self.limit else "**no**"
        return [self.work, self.measured, result, f"{self.limit:g}{self.unit}", met]


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--lists", nargs=2, type=Path, metavar=("OLD", "NEW"), help="only time `diff` of these files")
    args = parser.parse_args()
    if args.lists:
        publish({"speed": _targets([_diff("two given lists", *(path.resolve() for path in args.lists))])}, False)
        return
    corpus = capture_servers()
    cases = all_cases(corpus, args.seed)
    tracker, everything = _checks("tracker", TRACKER_COMMAND), _checks("everything", EVERYTHING.command)
    ours, slower = OURS.name, max(_FLOOR, _IMPORT, key=everything.__getitem__)
    pair = write_pair(cases, 120, 8, args.seed, fresh_folder("speed", "lists"))
    waiting = replay(write_json(pair[0].with_name("few.json"), corpus[EVERYTHING]), _WAIT_SECONDS)
    rows = [
        _ratio("`check`, Python SDK server, against the floor", tracker[ours], tracker[_FLOOR], 1.2),
        _ratio(f"The same, against {MCPDRIFT.package}", tracker[ours], tracker[MCPDRIFT.package], 1),
        _ratio(f"`check`, server-everything, against {slower}", everything[ours], everything[slower], 1.2),
        _diff("120 tools", *pair),
        _imports(*pair),
        *_scale(cases, args.seed),
        _many_servers(f"servers that wait {_WAIT_SECONDS} s", "waiting", waiting),
        _many_servers("Python SDK servers", "busy", TRACKER_COMMAND),
    ]
    checks = [(name, *(_beside_floor(times, name) for times in (tracker, everything))) for name in tracker]
    sections = {
        "speed": f"{_targets(rows)}\n\n{hardware()}.",
        "checks": table(["Unchanged server", "Python SDK server", "server-everything"], checks),
    }
    publish(sections, not args.no_write)


def _targets(rows: list[Row]) -> str:
    return table(["Work", "Measured", "Result", "At most", "Met"], [row.cells() for row in rows], text_columns=2)


def _time(seconds: float) -> str:
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:.2f} s"


def _ratio(work: str, seconds: float, reference: float, limit: float | None = None) -> Row:
    return Row(work, f"{_time(seconds)} / {_time(reference)}", seconds / reference, limit=limit)


def _beside_floor(times: dict[str, float], name: str) -> str:
    return f"{_time(times[name])}, {times[name] / times[_FLOOR]:.2f}{Row.unit}"


def _folder(*names: str) -> Path:
    print("Timing", *names, file=sys.stderr)
    return fresh_folder("speed", *names)


def _checks(name: str, server: list[str]) -> dict[str, float]:
    folder = _folder(name)
    runs = {
        _FLOOR: Run([PYTHON, str(Path(__file__).with_name("floor_client.py")), *server], folder),
        _IMPORT: Run([PYTHON, "-c", "import mcp"], folder),
    }
    for gate in GATES:
        gate.snapshot(server, folder)()
        runs[gate.name] = gate.check(server, folder)
    return race(runs, _ROUNDS_CHECK)


def _diff_run(old: Path, new: Path, folder: Path, *flags: str) -> Run:
    return Run([DRIFTGATE, "diff", str(old), str(new), *flags], folder, exits=(0, 1))


def _found(run: Run) -> str:
    """What the timed command reports, so that a reader sees it did the work and did not run out of budget."""
    changes = changes_of(json.loads(Run([*run.command, "--json"], run.folder, run.exits)().output))
    witnesses, undecided = (sum(c["evidence"] == kind for c in changes) for kind in ("witness", "undecided"))
    return f"{len({c['toolName'] for c in changes}):,} tools differ, {witnesses} witnesses, {undecided} undecided"


def _diff(label: str, old: Path, new: Path) -> Row:
    folder = _folder("diff")
    diff = _diff_run(old, new, folder)
    times = race({"diff": diff, "python": Run([PYTHON, "-c", "pass"], folder)}, _ROUNDS_QUICK)
    return _ratio(f"`diff` of {label} ({_found(diff)}), against a bare Python start", *times.values(), 10)


def _imports(old: Path, new: Path) -> Row:
    """Stand-ins that leave a mark when imported. Unlike -X importtime, they also see into a forked child."""
    folder = _folder("imports")
    for module in ("mcp", "mcp_types", "github"):
        (folder / f"{module}.py").write_text(f"open('{module}.imported', 'w').close()\n")
    env = {"PYTHONPATH": str(folder)}
    Run([PYTHON, "-c", "import mcp"], folder, env=env)()
    (folder / "mcp.imported").unlink()  # Fails if the stand-ins are not the ones found.
    for arguments in (["--help"], ["explain"], ["explain", "field-removed"], ["diff", str(old), str(new)]):
        # A stand-in may well crash the command. A crash without one would prove nothing.
        if Run([DRIFTGATE, *arguments], folder, (0, 1, 2), env)().code == 2 and not any(folder.glob("*.imported")):
            raise SystemExit(f"driftgate {arguments[0]} failed in {folder}")
    imported = sorted(mark.stem for mark in folder.glob("*.imported"))
    work = "Imports of `mcp` or PyGithub by `--help`, `explain` and `diff`"
    return Row(work, ", ".join(imported) or "none", len(imported), "", 0)


def _scale(cases: list[Case], seed: int) -> Iterator[Row]:
    runs: dict[str, dict[str, Run]] = {"diff": {}, "check": {}}
    for size in (10_000, 1000):
        folder = _folder(f"{size}-tools")
        old, new = write_pair(cases, size, 1, seed, folder)
        served = Path(shutil.copy(old, folder / "served.json"))
        OURS.snapshot(replay(served), folder)()
        shutil.copy(new, served)
        runs["diff"][f"{size:,}"] = _diff_run(old, new, folder)
        runs["check"][f"{size:,}"] = OURS.check(replay(served), folder, exits=(0, 1))
    for verb, by_size in runs.items():
        large = by_size["10,000"]
        times = race(by_size, _ROUNDS_SLOW)
        yield _ratio(f"`{verb}` of 10,000 tools ({_found(large)}), against 1,000", *times.values(), 12)
        yield Row("Its peak memory", "with every child process", large.peak_megabytes(), " MB", 500)


def _many_servers(label: str, name: str, server: list[str]) -> Row:
    runs = {}
    for count in (_SERVERS, 1):
        folder = _folder(f"{count}-{name}")
        write_json(folder / ".driftgate.yml", {"servers": {f"s{n}": {"command": server} for n in range(count)}})
        Run([DRIFTGATE, "snapshot"], folder)()
        runs[str(count)] = Run([DRIFTGATE, "check"], folder)
    return _ratio(f"`check` of {_SERVERS} {label}, against 1", *race(runs, _ROUNDS_SLOW).values())


if __name__ == "__main__":
    main()
