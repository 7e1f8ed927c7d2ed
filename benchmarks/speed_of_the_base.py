"""What running the base adds to a check, in CI and on a laptop. Generated calls are left out."""

import json
import os
from pathlib import Path

from benchmarks.processes import Run, commit_and_edit, race, write_json
from benchmarks.releases import DRIFTGATE, TRACKER, UV_HOME, WHEELS
from benchmarks.rows import Row, announced_folder, ratio

_ROUNDS = 7
_GOAL = 1.6
_SETUP = "uv venv -q --allow-existing .venv && uv pip install -q --python .venv -r requirements.txt"


def base_server(_seed: int) -> list[Row]:
    """The tracker as a project that uv installs, from a warm cache."""
    folder = announced_folder("base")
    (folder / "uv.toml").write_text(f"no-index = true\nfind-links = [{json.dumps(str(WHEELS))}]\n")
    env = {
        "PATH": f"{UV_HOME / 'bin'}{os.pathsep}{os.environ['PATH']}",
        "UV_CONFIG_FILE": str(folder / "uv.toml"),
        "UV_CACHE_DIR": str(folder / "uv-cache"),
        "XDG_CACHE_HOME": str(folder / "cache"),
    }
    project = _project_with_a_change(folder / "project", env)
    check = f"{DRIFTGATE} check --base main --no-generated-calls --json"
    # A job begins with nothing built.
    unbuilt = f"rm -rf .venv {folder / 'cache'}"
    scripts = {
        "ci": f"{unbuilt}; {check}",
        "ci, alone": f"{unbuilt}; {check} --no-run-base",
        "laptop": check,
        "laptop, alone": f"{check} --no-run-base",
    }
    runs = {name: Run(["sh", "-c", script], project, env=env) for name, script in scripts.items()}
    if json.loads(runs["ci"]().output)["results"][0]["base_server"] != {"ran": True}:
        raise SystemExit(f"The base did not run in {project}")

    in_ci, on_laptop = (
        race({key: runs[key] for key in (name, f"{name}, alone")}, _ROUNDS) for name in ("ci", "laptop")
    )
    return [
        ratio("`check` with the base, against without, with nothing built", in_ci["ci"], in_ci["ci, alone"], _GOAL),
        ratio("The same with both sides built already", on_laptop["laptop"], on_laptop["laptop, alone"], _GOAL),
    ]


def _project_with_a_change(project: Path, env: dict[str, str]) -> Path:
    project.mkdir()
    for name in ("server.py", "requirements.txt"):
        (project / name).write_text((TRACKER / name).read_text())
    (project / ".gitignore").write_text(".*\n!.driftgate*\n!.gitignore\nstdout\nstderr\n")
    server = {"command": ".venv/bin/python server.py", "setup": _SETUP}
    write_json(project / ".driftgate.yml", {"servers": {"tracker": server}})
    commit_and_edit(project, env)
    return project
