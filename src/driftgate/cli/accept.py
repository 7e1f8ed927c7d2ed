"""`driftgate accept`"""

import argparse
import sys

from driftgate.check.gate import check_against
from driftgate.check.record import changes_to_accept, record_acceptance
from driftgate.cli.console import print_verdict
from driftgate.cli.servers import project_root, request
from driftgate.cli.snapshot import record
from driftgate.errors import EvolutionError
from driftgate.report.data import dump
from driftgate.report.summary import counted
from driftgate.repository.base import local_base
from driftgate.repository.project import baseline_path
from driftgate.text import say, visible


def run(args: argparse.Namespace) -> int:
    if not args.reason.strip():
        raise EvolutionError("USAGE", say("The reason is empty."), suggestion=say("Say why the break is intended."))
    root = project_root(args)
    base = local_base(root, args.base)
    verdict = check_against(request(args), base, is_refreshing=True)
    if verdict.errors:
        return print_verdict(verdict, args)
    changes = changes_to_accept(verdict, args.ids)
    path = record_acceptance(root, changes, args.reason.strip(), base.commit) if changes else None
    lines = [f"Accepted {change.id} {visible(f'{change.path}: {change.description}')}" for change in changes]
    lines.append(f"Wrote {path}." if path else f"Nothing to accept, compared with {base.label}.")
    for result in verdict.results:
        if result.live:
            lines.append(record(args, result.server, result.live.contract, verdict.policy.ignore_paths))
        elif any(change in changes for change in result.changes if change.rule == "server-removed"):
            (root / baseline_path(result.server)).unlink(missing_ok=True)
            lines.append(f"Deleted {baseline_path(result.server)}.")
    if remaining := [change.id for change in verdict.failing if change not in changes]:
        lines.append(f"The check still fails on {counted(len(remaining), 'change')}: {' '.join(remaining)}.")
    elif verdict.fails_on_hazards:
        lines.append(
            "The check still fails on client hazards, which cannot be accepted. Fix them, or change the policy."
        )
    elif path:
        lines.append("Commit these files with your change.")
    if args.format == "json":
        sys.stdout.write(dump({"accepted": [change.id for change in changes], "file": path, "remaining": remaining}))
    else:
        print(*lines, sep="\n")
    return 0
