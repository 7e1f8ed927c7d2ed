"""What the step leaves behind: its log, annotations, summary, outputs and files."""

import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from driftgate.action.runner import Level, Runner
from driftgate.action.settings import CONTAINER_WORKSPACE, Settings
from driftgate.compare.rules import CHANGE_TYPES
from driftgate.contract.snapshot import serialise_snapshot
from driftgate.policy.verdict import Verdict
from driftgate.report import summary
from driftgate.report.entries import change_entries, describe_changes, describe_hazard, hazard_entries
from driftgate.report.formats import render
from driftgate.report.terminal import error_lines

SUMMARY_BYTES = 1_000_000
_ANNOTATIONS_PER_LEVEL = 8  # the runner shows ten, and a fault at GitHub must still get one


def write_log(runner: Runner, verdict: Verdict) -> None:
    errors = [line for error in verdict.errors for line in error_lines(error)]
    runner.log("\n".join([render(verdict, "text"), *errors]))
    annotations = list(_annotations(verdict))
    for level in ("error", "warning", "notice"):
        for _, title, message in [found for found in annotations if found[0] == level][:_ANNOTATIONS_PER_LEVEL]:
            runner.annotate(level, message, title)


def verdict_outputs(verdict: Verdict) -> dict[str, str]:
    counts = {f"{change_type}-count": str(verdict.count(change_type)) for change_type in CHANGE_TYPES}
    return {"verdict": verdict.name, "passed": str(verdict.passed).lower(), "bump": verdict.bump, **counts}


def write_files(settings: Settings, verdict: Verdict, markdown: str) -> dict[str, str]:
    """Write the reports and the fresh baselines, and give the outputs that name them."""
    workspace, temporary = settings.workspace, settings.environ.get("RUNNER_TEMP")
    # Later steps cannot follow a container's paths, except one that is relative to the workspace.
    parent = (
        Path(temporary) if temporary and workspace != CONTAINER_WORKSPACE and Path(temporary).is_dir() else workspace
    )
    # A name that no pull request can guess, and so cannot have planted a link at.
    folder = Path(tempfile.mkdtemp(prefix="driftgate-output-", dir=parent))
    snapshots = {f"{r.server}.json": serialise_snapshot(r.live) for r in verdict.results if r.live}
    files = {".gitignore": b"*\n", "report.json": render(verdict, "json").encode(), "report.md": markdown.encode()}
    (folder / "snapshots").mkdir()
    for name, data in (files | {f"snapshots/{name}": data for name, data in snapshots.items()}).items():
        (folder / name).write_bytes(data)
    folder.chmod(0o755)
    if sys.platform != "win32" and os.geteuid() == 0:
        owner = (workspace if workspace.exists() else parent).stat()
        for path in (folder, *folder.rglob("*")):
            os.chown(path, owner.st_uid, owner.st_gid)
    shown = folder.relative_to(workspace) if parent == workspace else folder
    snapshot = shown / "snapshots" / (next(iter(snapshots)) if len(snapshots) == 1 else "")
    return {
        "report-path": str(shown / "report.json"),
        "markdown-path": str(shown / "report.md"),
        "snapshot-path": str(snapshot) if snapshots else "",
    }


def _annotations(verdict: Verdict) -> Iterator[tuple[Level, str, str]]:
    yield from (("error", "Could not check", str(error)) for error in verdict.errors)
    for advice, fails in summary.baseline_advice(verdict):
        yield "error" if fails else "notice", "Baseline", advice
    failing = {change.id for change in verdict.failing}
    for change_type in CHANGE_TYPES:
        for entry in change_entries(verdict, change_type):
            change = entry.first
            if change.id in failing or change_type == "breaking":
                level: Level = "error" if change.id in failing else "notice" if change.accepted else "warning"
                message = ": ".join(filter(None, [entry.where, describe_changes(entry)]))
                yield level, f"{change_type.capitalize()} change ({change.rule})", message
    for hazard in hazard_entries(verdict):
        message = f"{hazard.where or 'Tools'}: {describe_hazard(hazard.first)}"
        yield "error" if verdict.fails_on_hazards else "warning", "Client hazard", message
    yield from (("warning", "driftgate", remark) for remark in (*verdict.notes, *verdict.warnings))
