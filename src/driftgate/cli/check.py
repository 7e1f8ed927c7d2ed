"""`driftgate check`"""

import argparse

from driftgate.check.drift import check_drift
from driftgate.cli.console import print_verdict
from driftgate.cli.servers import project_root, request


def run(args: argparse.Namespace) -> int:
    if args.base is None:
        return print_verdict(check_drift(request(args)), args)
    from driftgate.check.gate import check_against
    from driftgate.repository.base import local_base

    return print_verdict(check_against(request(args), local_base(project_root(args), args.base)), args)
