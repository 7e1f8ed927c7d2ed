"""`driftgate check`"""

import argparse
from dataclasses import replace

from driftgate.check.drift import check_drift
from driftgate.check.gate import check_against, is_known_to
from driftgate.check.identity.moves import top_of
from driftgate.check.request import Request, Skipped
from driftgate.cli.console import print_verdict
from driftgate.cli.servers import project_root, request
from driftgate.policy.verdict import Invocation
from driftgate.repository.base import Base, base_of, local_base
from driftgate.repository.workflows import checked_folders


def run(args: argparse.Namespace) -> int:
    skipped = Skipped(
        calls=args.no_calls,
        package=args.no_package,
        revisions=args.no_revisions,
        base=args.no_run_base,
        generated_calls=args.no_generated_calls,
    )
    asked = replace(request(args), skipped=skipped)

    flags = {"--root": str(args.root) if args.root.parts else None, **asked.selection.as_flags()}
    if args.base is not None:
        verdict = check_against(asked, local_base(project_root(args), args.base))
        if verdict.to_accept and asked.checkout and args.base != asked.checkout.git.default_branch():
            flags["--base"] = args.base
    elif not args.no_base and (base := _base_of_branch(asked)):
        verdict = check_against(replace(asked, may_loosen=True), base)
    else:
        verdict = check_drift(replace(asked, may_loosen=True))

    flags["--fail-on"] = args.fail_on
    return print_verdict(replace(verdict, invocation=Invocation(args.name, flags)), args)


def _base_of_branch(asked: Request) -> Base | None:
    """The base that the Action will judge this branch against, if the project uses the Action."""
    checkout = asked.checkout
    if checkout is None:
        return None
    branch = checkout.git.line("symbolic-ref", "--quiet", "--short", "HEAD")
    default = checkout.git.default_branch() if branch else None
    if default is None or branch == default.removeprefix("origin/"):
        return None

    folders = checked_folders(top_of(asked.files, checkout.prefix))
    if folders is not None and checkout.prefix not in folders:
        return None
    base = base_of(checkout, default)
    return base if is_known_to(base, asked) else None
