"""`driftgate preserve`: does a client keep the keywords of JSON Schema 2020-12?"""

import argparse
import json
import sys

from driftgate.errors import EvolutionError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--client", required=True, metavar="CMD", help="the client's shell command; the server's URL is appended"
    )
    parser.add_argument(
        "--spec-version",
        type=_revision,
        metavar="REVISION",
        help="the revision to judge by: before 2026-07-28, losing a SEP-2106 keyword is skipped, not failed",
    )
    parser.add_argument("--format", choices=("text", "json"), default="text", help="default: text")
    parser.add_argument("--json", dest="format", action="store_const", const="json", help="the same as --format json")
    parser.add_argument("--timeout", default="30", metavar="SECONDS", help="how long the client may run (default: 30)")


def run(args: argparse.Namespace) -> int:
    from driftgate.config.values import Value
    from driftgate.preserve.run import check_client
    from driftgate.report.terminal import error_lines

    try:
        report = check_client(
            args.client, args.spec_version, Value(args.timeout, "--timeout", "the command line").seconds()
        )
    except EvolutionError as error:
        if args.format == "json":
            print(json.dumps({"format": 1, "passed": False, "error": error.to_dict()}, indent=2))
        else:
            print(*error_lines(error), sep="\n", file=sys.stderr)
        return 2
    print(json.dumps(report.to_dict(), indent=2) if args.format == "json" else report.to_text())
    return 0 if report.passed else 1


def _revision(text: str) -> str:
    from driftgate.contract.model import REVISIONS

    if text not in REVISIONS:
        raise argparse.ArgumentTypeError(f"choose from {', '.join(REVISIONS)}")
    return text
