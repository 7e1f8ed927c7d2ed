"""`driftgate check`"""

import argparse
from dataclasses import replace

from driftgate.check.drift import check_drift
from driftgate.check.request import Request, Skipped
from driftgate.cli.console import print_verdict
from driftgate.cli.servers import project_root, request
from driftgate.policy.verdict import Invocation, Verdict
from driftgate.repository.base import Base, base_of, local_base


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
    if args.no_base and args.base is None:
        verdict = check_drift(replace(asked, may_loosen=True))
    else:
        verdict = _check_with_any_base(asked, args)
    if args.base and verdict.to_accept and asked.checkout and args.base != asked.checkout.git.default_branch():
        flags["--base"] = args.base

    flags["--fail-on"] = args.fail_on
    return print_verdict(replace(verdict, invocation=Invocation(args.name, flags)), args)


def _check_with_any_base(asked: Request, args: argparse.Namespace) -> Verdict:
    # The pre-commit hook has no base, and should not wait for these imports.
    from driftgate.check.gate import check_against, is_known_to

    if args.base is not None:
        return check_against(asked, local_base(project_root(args), args.base))
    asked = replace(asked, may_loosen=True)
    base = _base_of_branch(asked)
    return check_against(asked, base) if base and is_known_to(base, asked) else check_drift(asked)


def _base_of_branch(asked: Request) -> Base | None:
    """The base that the Action will judge this branch against, if the project uses the Action."""
    from driftgate.check.identity.moves import top_of
    from driftgate.repository.workflows import checked_folders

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
    return base_of(checkout, default)
