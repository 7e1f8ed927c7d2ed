"""A workflow that can skip or lose its required check is warned about, and keeps working."""

import pytest
from repos import baseline, search

from driftgate.init.workflows import Workflow, workflow_files

PATH = ".github/workflows/driftgate.yml"
SOUND = workflow_files(Workflow("", "main", None, False), forks=False)[PATH]
SKIPPING = SOUND.replace(
    "  contract:\n", "  contract:\n    if: github.event.action != 'edited' || github.event.changes.base\n"
)
SCHEDULED = SOUND.replace("  merge_group:\n", "  schedule: [{cron: '17 6 * * 1'}]\n")


@pytest.mark.parametrize(
    ("text", "words"),
    [(SOUND, None), (SKIPPING, "skipped job"), (SCHEDULED, "60 idle days")],
    ids=["sound", "if", "cron"],
)
def test_trap_gets_a_warning_and_no_comment(hub, text, words):
    hub.in_process = True
    hub.push({PATH: text, "live.json": baseline(search())})
    job = hub.pull_request(snapshot="live.json")
    job.environ["GITHUB_WORKFLOW_REF"] = f"acme/tracker/{PATH}@refs/pull/7/merge"
    run = job.run()
    warnings = [line for line in run.log.splitlines() if line.startswith("::warning")]
    assert (run.code, hub.api.comments) == (0, [])
    assert [words in line for line in warnings] == ([True] if words else [])
