"""`driftgate preserve`: does a client keep the keywords of JSON Schema 2020-12?"""

import argparse
import json
import sys

from driftgate.errors import EvolutionError
from driftgate.text import visible

_MAX_SECONDS = 24 * 60 * 60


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
    parser.add_argument(
        "--timeout", type=_seconds, default=30.0, metavar="SECONDS", help="how long the client may run (default: 30)"
    )


def run(args: argparse.Namespace) -> int:
    from driftgate.preserve.run import check_client

    try:
        report = check_client(args.client, args.spec_version, args.timeout)
    except EvolutionError as error:
        if args.format == "json":
            print(json.dumps({"format": 1, "passed": False, "error": error.to_dict()}, indent=2))
        else:
            lines = [f"error: {error}", *(f"  | {line}" for line in error.log.splitlines())]
            print("\n".join(map(visible, lines)), file=sys.stderr)
        return 2
    print(json.dumps(report.to_dict(), indent=2) if args.format == "json" else report.to_text())
    return 0 if report.passed else 1


def _revision(text: str) -> str:
    from driftgate.capture.spec import REVISIONS

    if text not in REVISIONS:
        raise argparse.ArgumentTypeError(f"choose from {', '.join(REVISIONS)}")
    return text


def _seconds(text: str) -> float:
    try:
        seconds = float(text)
    except ValueError:
        seconds = 0
    if not 0 < seconds <= _MAX_SECONDS:
        raise argparse.ArgumentTypeError(f"give a number of seconds, above 0 and up to {_MAX_SECONDS}")
    return seconds
