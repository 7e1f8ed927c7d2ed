"""Running and timing whole processes."""

import json
import os
import random
import shlex
import shutil
import statistics
import subprocess
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import psutil

from benchmarks.releases import BUILD, DRIFTGATE

_SAMPLE_SECONDS = 0.01


@dataclass(frozen=True)
class Outcome:
    code: int
    output: str
    seconds: float


@dataclass(frozen=True)
class Run:
    command: list[str]
    folder: Path
    # Any other exit stops the benchmark, so that a crash is never timed as a fast run.
    exits: tuple[int, ...] = (0,)
    env: Mapping[str, str] = field(default_factory=dict)

    def __call__(self) -> Outcome:
        # Files, since a pipe stays open for as long as any server that inherited it.
        with (self.folder / "stdout").open("w+") as stdout, (self.folder / "stderr").open("w+") as stderr:
            began = time.perf_counter()
            code = self._start(stdout, stderr).wait()
            seconds = time.perf_counter() - began
        self._expect(code)
        return Outcome(code, (self.folder / "stdout").read_text(), seconds)

    def peak_megabytes(self) -> float:
        """The most that the process and its descendants hold at once."""
        peak = 0
        with (self.folder / "stderr").open("w") as stderr:
            process = self._start(subprocess.DEVNULL, stderr)
            while process.poll() is None:
                peak = max(peak, _family_bytes(process.pid))
                time.sleep(_SAMPLE_SECONDS)
        self._expect(process.returncode)
        return peak / 1e6

    def _start(self, stdout: Any, stderr: Any) -> "subprocess.Popen[bytes]":
        # A home of its own keeps the user's settings and credentials from the servers and peers.
        env = {"PATH": os.environ["PATH"], "HOME": str(self.folder), "LANG": "C.UTF-8", **self.env}
        # The folders lie inside this repository, whose branches are no part of what is measured.
        env["GIT_CEILING_DIRECTORIES"] = str(BUILD)
        return subprocess.Popen(
            self.command, cwd=self.folder, env=env, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr
        )

    def _expect(self, code: int) -> None:
        if code not in self.exits:
            complaint = (self.folder / "stderr").read_text()[-2000:]
            raise SystemExit(f"{shlex.join(self.command)} exited with {code} in {self.folder}\n{complaint}")


def race(runs: Mapping[str, Run], rounds: int) -> dict[str, float]:
    """Median seconds of each run. They take turns in a shuffled order, so a busy moment slows them alike."""
    order, shuffler = list(runs), random.Random(0)
    for run in runs.values():
        run()  # Warms the file cache.
    seconds: dict[str, list[float]] = {name: [] for name in runs}
    for _ in range(rounds):
        shuffler.shuffle(order)
        for name in order:
            seconds[name].append(runs[name]().seconds)
    return {name: statistics.median(values) for name, values in seconds.items()}


def fresh_folder(*names: str) -> Path:
    folder = BUILD.joinpath(*names)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


def commit_and_edit(project: Path, env: Mapping[str, str] = {}) -> None:
    """Puts the project and its baseline on main, and then makes a harmless change."""
    git = ["git", "-c", "user.name=bench", "-c", "user.email=bench@example.invalid"]
    Run([DRIFTGATE, "snapshot"], project, env=env)()
    for arguments in (["init", "-qb", "main"], ["add", "."], ["commit", "-qm", "Add the server"]):
        Run([*git, *arguments], project)()
    (project / "README.md").write_text("A change.\n")


def write_json(path: Path, value: Any) -> Path:
    path.write_text(json.dumps(value))
    return path


def _family_bytes(pid: int) -> int:
    """By proportional set size, which counts once a page that a fork shares."""
    total = 0
    with suppress(psutil.Error):
        root = psutil.Process(pid)
        for process in [root, *root.children(recursive=True)]:
            with suppress(psutil.Error):
                total += process.memory_full_info().pss
    return total
