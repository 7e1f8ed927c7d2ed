"""`driftgate check`"""

import argparse
from dataclasses import replace

from driftgate.check.drift import check_drift
from driftgate.check.gate import check_against
from driftgate.check.request import Request, Skipped
from driftgate.cli.console import print_verdict
from driftgate.cli.servers import project_root, request
from driftgate.errors import EvolutionError
from driftgate.policy.verdict import Invocation
from driftgate.repository.base import Base, base_of, local_base
from driftgate.repository.project import BASELINES


def run(args: argparse.Namespace) -> int:
    skipped = Skipped(calls=args.no_calls, package=args.no_package, revisions=args.no_revisions)
    asked = replace(request(args), skipped=skipped)

    flags = {"--root": str(args.root) if args.root.parts else None, **asked.selection.as_flags()}
    if args.base is not None:
        verdict = check_against(asked, local_base(project_root(args), args.base))
        if verdict.failing and asked.checkout and args.base != asked.checkout.git.default_branch():
            flags["--base"] = args.base
    elif not args.no_base and (base := _base_of_branch(asked)):
        verdict = check_against(replace(asked, may_loosen=True), base)
    else:
        verdict = check_drift(replace(asked, may_loosen=True))

    flags["--fail-on"] = args.fail_on
    return print_verdict(replace(verdict, invocation=Invocation(args.name, flags)), args)


def _base_of_branch(asked: Request) -> Base | None:
    """A branch will become a pull request, so it is judged as one, once the default branch has a baseline."""
    if asked.checkout is None:
        return None
    git = asked.checkout.git
    branch = git.line("symbolic-ref", "--quiet", "--short", "HEAD")
    default = git.default_branch() if branch else None
    if default is None or branch == default.removeprefix("origin/"):
        return None
    try:
        base = base_of(asked.checkout, default)
        return base if base.newest.files(BASELINES) else None
    except EvolutionError:
        return None  # a partial clone may lack the base's files
