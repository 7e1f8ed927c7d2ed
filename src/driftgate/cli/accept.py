"""`driftgate accept`"""

import argparse

from driftgate.check.accepting import Files, accepting_files, changes_to_accept, unseen_ids
from driftgate.check.gate import check_against
from driftgate.check.record import write_files
from driftgate.cli.console import print_verdict
from driftgate.cli.servers import project_root, request
from driftgate.cli.snapshot import warn_about
from driftgate.compare.changes import Acceptable
from driftgate.errors import EvolutionError
from driftgate.policy.verdict import Verdict
from driftgate.report.data import dump
from driftgate.report.words import counted
from driftgate.repository.base import local_base
from driftgate.repository.project import ACCEPTANCES
from driftgate.text import say, visible


def run(args: argparse.Namespace) -> int:
    reason = args.reason.strip()
    if not reason:
        raise EvolutionError("USAGE", say("The reason is empty."), suggestion=say("Say why the break is intended."))
    root = project_root(args)
    base = local_base(root, args.base)
    verdict = check_against(request(args), base, is_refreshing=True)
    if verdict.errors:
        return print_verdict(verdict, args)

    unseen = unseen_ids(verdict, args.ids)
    changes = changes_to_accept(verdict, args.ids, unseen)
    files = accepting_files(verdict, changes, reason, base.commit, unseen=unseen)
    write_files(root, files)
    for result in verdict.results:
        if result.live:
            warn_about(result.server, result.live)

    remaining = [change.id for change in verdict.to_accept if change not in changes]
    if args.format == "json":
        accepted = [*(change.id for change in changes), *unseen]
        print(dump({"accepted": accepted, "file": _acceptance_in(files), "remaining": remaining}), end="")
    else:
        _print_what_was_done(verdict, changes, unseen, files)
        _print_what_is_left(remaining, files)
    return 0


def _acceptance_in(files: Files) -> str | None:
    for path in files:
        if path.startswith(f"{ACCEPTANCES}/"):
            return path
    return None


def _print_what_was_done(verdict: Verdict, changes: list[Acceptable], unseen: list[str], files: Files) -> None:
    for change in changes:
        print(f"Accepted {change.id} {visible(change.path)}: {visible(change.description)}")
    for change_id in unseen:
        print(f"Accepted {change_id} unseen: this machine made no generated calls, so it trusts the id.")
    if not changes and not unseen:
        print(f"Nothing to accept, compared with {verdict.base}.")
    for path, data in files.items():
        print(f"Deleted {path}." if data is None else f"Wrote {path}.")


def _print_what_is_left(remaining: list[str], files: Files) -> None:
    if remaining:
        print(f"The check still fails on {counted(len(remaining), 'change')}: {' '.join(remaining)}.")
    elif files:
        print("Commit these files with your change.")
