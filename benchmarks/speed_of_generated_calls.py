"""What generated calls add to a check, and how that grows with the number of tools."""

import json
from pathlib import Path

from benchmarks.processes import Run, commit_and_edit, race, write_json
from benchmarks.releases import DRIFTGATE
from benchmarks.rows import Row, added, announced_folder, ratio

_ROUNDS = 3
_FEW, _MANY = 115, 1000
_GOAL_SECONDS = 20
_SERVER = Path(__file__).with_name("wrapping_server.mjs")


def generated_calls(_seed: int) -> list[Row]:
    runs = {}
    for tools in (_FEW, _MANY):
        project = _project_with_a_change(tools)
        check = [DRIFTGATE, "check", "--base", "main", "--json"]
        runs[f"{tools}"] = Run(check, project)
        runs[f"{tools}, without"] = Run([*check, "--no-generated-calls"], project)
    times = race(runs, _ROUNDS)

    peaks, made = {}, {}
    for tools in (_FEW, _MANY):
        # A fast run proves nothing unless it did the work.
        calls = json.loads(runs[f"{tools}"]().output)["results"][0]["generated_calls"]
        if not calls or calls["reached"] != tools:
            raise SystemExit(f"Generated calls did not reach all {tools} tools: {calls}")
        peaks[tools], made[tools] = runs[f"{tools}"].peak_megabytes(), calls["made"]
    few, many = (times[f"{tools}"] - times[f"{tools}, without"] for tools in (_FEW, _MANY))
    in_line = round(_MANY / _FEW, 1)
    work = f"What {made[_FEW]:,} generated calls to {_FEW} tools add"
    memory = f"{peaks[_MANY]:.0f} MB / {peaks[_FEW]:.0f} MB"
    growth = peaks[_MANY] / peaks[_FEW]
    times_sign = "\N{MULTIPLICATION SIGN}"
    return [
        added(work, times[f"{_FEW}"], times[f"{_FEW}, without"], _GOAL_SECONDS),
        ratio(f"What they add for {_MANY:,} tools, against {_FEW}", many, few, in_line),
        Row(
            "The same in peak memory", memory, f"{growth:.2f}{times_sign}", f"{in_line}{times_sign}", growth <= in_line
        ),
    ]


def _project_with_a_change(tools: int) -> Path:
    project = announced_folder(f"generated-{tools}")
    (project / "server.mjs").write_text(_SERVER.read_text())
    (project / ".gitignore").write_text(".cache\nstdout\nstderr\n")
    server = {"command": f"node server.mjs {tools}", "env": {"API_TOKEN": "dummy-token"}}
    write_json(project / ".driftgate.yml", {"servers": {"wrapper": server}})
    commit_and_edit(project)
    return project
