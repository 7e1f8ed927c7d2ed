"""What long lists of tools cost, and what the commands that start no server import."""

import json
import shutil
from collections import Counter
from dataclasses import replace
from pathlib import Path

from benchmarks.corpus import capture_servers
from benchmarks.gates import OURS, changes_of, replay
from benchmarks.listings import write_pair
from benchmarks.processes import Run, race
from benchmarks.releases import DRIFTGATE, PYTHON
from benchmarks.respelling import EDITED_EVERY, write_respelled_pair
from benchmarks.rows import Row, announced_folder, ratio
from benchmarks.seeding.cases import all_cases

_ROUNDS = 3
_RESPELLED_TOOLS = 1000
_MOST_MEGABYTES = 500


def respelling(seed: int) -> list[Row]:
    folder = announced_folder("respelled-lists")
    old, new = write_respelled_pair(_RESPELLED_TOOLS, seed, folder)
    # A fast run proves nothing unless it did the work.
    report = json.loads(_diff(old, new, folder, "--json")().output)
    found = Counter(change["rule"] for change in changes_of(report))
    edits = _RESPELLED_TOOLS // EDITED_EVERY
    if found != {"schema-rewritten": 2 * _RESPELLED_TOOLS - edits, "field-became-required": edits}:
        raise SystemExit(f"The respelled lists in {folder} gave the wrong findings: {dict(found)}")
    return [diff_against_unchanged(f"{_RESPELLED_TOOLS:,} respelled tools (none undecided)", old, new, limit=8)]


def diff_against_unchanged(label: str, old: Path, new: Path, limit: float | None = None) -> Row:
    folder = announced_folder("diff")
    times = race({"changed": _diff(old, new, folder), "unchanged": _diff(old, old, folder)}, _ROUNDS)
    return ratio(f"`diff` of {label}, against unchanged", times["changed"], times["unchanged"], limit)


def scale(seed: int) -> list[Row]:
    cases = all_cases(capture_servers(), seed)
    runs = {}
    for name, size in (("large", 10_000), ("small", 1000)):
        folder = announced_folder(f"{size}-tools")
        old, new = write_pair(cases, size, 1, seed, folder)
        served = Path(shutil.copy(old, folder / "served.json"))
        OURS.snapshot(replay(served), folder)()
        shutil.copy(new, served)
        runs[name] = OURS.check(replay(served), folder, "--json", exits=(1,))
    times = race(runs, _ROUNDS)
    changes = changes_of(json.loads((runs["large"].folder / "stdout").read_text()))
    edited = len({change["toolName"] for change in changes})
    undecided = sum(change["evidence"] == "undecided" for change in changes)
    work = f"`check` of 10,000 tools ({edited} edited, {undecided} undecided), against 1,000"
    peak = runs["large"].peak_megabytes()
    return [
        ratio(work, times["large"], times["small"], 12),
        Row("Its peak memory", "all processes", f"{peak:.0f} MB", f"{_MOST_MEGABYTES} MB", peak <= _MOST_MEGABYTES),
    ]


def imports(seed: int) -> list[Row]:
    """Stand-ins that leave a mark when imported. Unlike -X importtime, they also see into a forked child."""
    folder = announced_folder("imports")
    old, new = write_respelled_pair(2, seed, folder)
    for module in ("mcp", "mcp_types", "github"):
        (folder / f"{module}.py").write_text(f"open('{module}.imported', 'w').close()\n")
    run = Run([PYTHON, "-c", "import mcp"], folder, env={"PYTHONPATH": str(folder)})
    run()
    (folder / "mcp.imported").unlink()  # Fails if the stand-ins are not the ones found.
    for arguments in (["--help"], ["explain"], ["explain", "field-removed"], ["diff", str(old), str(new)]):
        outcome = replace(run, command=[DRIFTGATE, *arguments], exits=(0, 1, 2))()
        # A stand-in may well crash the command. A crash without one would prove nothing.
        if outcome.code == 2 and not any(folder.glob("*.imported")):
            raise SystemExit(f"driftgate {arguments[0]} failed in {folder}")
    imported = sorted(mark.stem for mark in folder.glob("*.imported"))
    work = "Imports of `mcp` or PyGithub by `explain` and `diff`"
    return [Row(work, ", ".join(imported) or "none", str(len(imported)), "0", not imported)]


def _diff(old: Path, new: Path, folder: Path, *flags: str) -> Run:
    return Run([DRIFTGATE, "diff", str(old), str(new), *flags], folder, exits=(0, 1))
