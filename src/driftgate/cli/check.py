"""`driftgate check`"""

import argparse
from dataclasses import replace

from driftgate.check.drift import check_drift
from driftgate.cli.console import print_verdict
from driftgate.cli.servers import project_root, request, selection
from driftgate.policy.verdict import Invocation, Verdict


def run(args: argparse.Namespace) -> int:
    verdict, other_base = (check_drift(request(args)), None) if args.base is None else _against_base(args)
    flags = {
        "--root": args.root.parts and str(args.root),
        **selection(args).as_flags(),
        "--base": other_base,
        "--fail-on": args.fail_on,
    }
    return print_verdict(replace(verdict, invocation=Invocation(args.name, flags)), args)


def _against_base(args: argparse.Namespace) -> tuple[Verdict, str | None]:
    """The verdict, and the base if it is not the one that `accept` would take."""
    from driftgate.check.gate import check_against
    from driftgate.repository.base import local_base
    from driftgate.repository.git import Git

    root = project_root(args)
    verdict = check_against(request(args), local_base(root, args.base))
    return verdict, args.base if verdict.failing and args.base != Git(root).default_branch() else None
