"""What the step leaves with the runner: its log, annotations, summary, outputs and files."""

import os
import sys
import tempfile
from pathlib import Path

from driftgate.action.annotations import annotate
from driftgate.action.runner import Runner
from driftgate.action.settings import Settings
from driftgate.compare.rules import CHANGE_TYPES
from driftgate.contract.snapshot import serialise_snapshot
from driftgate.policy.verdict import Verdict
from driftgate.report.formats import render
from driftgate.report.markdown import render_markdown
from driftgate.report.terminal import error_lines

_SUMMARY_BYTES = 1_000_000


def write_outputs(settings: Settings, runner: Runner, verdict: Verdict) -> None:
    with runner.carrying_on("The log"):
        _write_log(runner, verdict)
    with runner.carrying_on("The outputs"):
        runner.set_outputs(_verdict_outputs(verdict))
    with runner.carrying_on("The summary and the report files"):
        markdown = render_markdown(verdict, _SUMMARY_BYTES, settings.links)
        runner.add_summary(markdown)
        runner.set_outputs(_write_files(settings, verdict, markdown))


def _write_log(runner: Runner, verdict: Verdict) -> None:
    lines = [render(verdict, "text")]
    for error in verdict.errors:
        lines.extend(error_lines(error))
    runner.log("\n".join(lines))
    annotate(runner, verdict)


def _verdict_outputs(verdict: Verdict) -> dict[str, str]:
    outputs = {"verdict": verdict.name, "passed": str(verdict.passed).lower(), "bump": verdict.bump}
    for change_type in CHANGE_TYPES:
        outputs[f"{change_type}-count"] = str(verdict.count(change_type))
    return outputs


def _write_files(settings: Settings, verdict: Verdict, markdown: str) -> dict[str, str]:
    """Write the reports and the snapshots, and give the outputs that name them."""
    parent = _parent_folder(settings)
    # A name that no pull request can guess, and so cannot have planted a link at.
    folder = Path(tempfile.mkdtemp(prefix="driftgate-output-", dir=parent))
    (folder / ".gitignore").write_bytes(b"*\n")
    (folder / "report.json").write_bytes(render(verdict, "json").encode())
    (folder / "report.md").write_bytes(markdown.encode())
    snapshot = _write_snapshots(folder / "snapshots", verdict)
    _hand_to_runner(folder, settings.workspace)

    def shown(path: Path | None) -> str:
        if path is None:
            return ""
        if parent == settings.workspace:
            return str(path.relative_to(parent))
        return str(path)

    return {
        "report-path": shown(folder / "report.json"),
        "markdown-path": shown(folder / "report.md"),
        "snapshot-path": shown(snapshot),
    }


def _parent_folder(settings: Settings) -> Path:
    """Later steps cannot follow a container's paths, except one that is relative to the workspace."""
    temporary = settings.environ.get("RUNNER_TEMP")
    if temporary and not settings.is_in_container and Path(temporary).is_dir():
        return Path(temporary)
    return settings.workspace


def _write_snapshots(folder: Path, verdict: Verdict) -> Path | None:
    """The one file that was written, or the folder if there are several."""
    folder.mkdir()
    files = []
    for result in verdict.results:
        if result.live:
            file = folder / f"{result.server}.json"
            file.write_bytes(serialise_snapshot(result.live))
            files.append(file)
    if not files:
        return None
    if len(files) == 1:
        return files[0]
    return folder


def _hand_to_runner(folder: Path, workspace: Path) -> None:
    """Files that root owns would break the next checkout on a self-hosted runner."""
    folder.chmod(0o755)
    if sys.platform == "win32" or os.geteuid() != 0:
        return
    owner = (workspace if workspace.exists() else folder.parent).stat()
    for path in (folder, *folder.rglob("*")):
        os.chown(path, owner.st_uid, owner.st_gid)
