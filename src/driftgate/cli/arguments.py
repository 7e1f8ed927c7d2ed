"""The commands and their flags."""

import argparse
import sys
from pathlib import Path
from typing import NoReturn

from driftgate.cli import preserve
from driftgate.errors import EvolutionError
from driftgate.report.formats import FORMATS
from driftgate.text import say, visible
from driftgate.version import __version__

_EXIT_CODES = "Exit 0: passed. Exit 1: failed the policy, or no baseline on disk. Exit 2: could not check."


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        words = " ".join(sys.argv[1:]).replace("=", " ") + " "
        if "--json " not in words and "--format json " not in words:
            super().error(visible(message))
        from driftgate.cli.console import print_failure

        failure = EvolutionError("USAGE", say("{}", message), suggestion=say("See {}.", f"{self.prog} --help"))
        sys.exit(print_failure(failure, argparse.Namespace(format="json")))


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="driftgate", description="Catch breaking changes to an MCP server.", epilog=_EXIT_CODES)
    parser.add_argument("--version", action="version", version=f"driftgate {__version__}")
    commands = parser.add_subparsers(dest="subcommand", metavar="COMMAND")

    def command(name: str, purpose: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=purpose, description=f"{purpose[0].upper()}{purpose[1:]}.")

    init = command("init", "write the config, the first baseline and the workflow")
    init.add_argument("name", nargs="?", metavar="NAME", help="the server's name (default: found, or 'default')")
    init.add_argument("--forks", action="store_true", help="also write the workflow that comments on forks")
    init.add_argument("--commands", action="store_true", help="also write the workflow that answers /driftgate")
    _server_flags(init)

    snapshot = command("snapshot", "record the baseline")
    snapshot.add_argument("name", nargs="?", metavar="NAME", help="one server (default: all)")
    snapshot.add_argument("--output", metavar="FILE", help="write here, not to .driftgate/")
    snapshot.add_argument("--verify", action="store_true", help="list twice, and fail on values that differ")
    _server_flags(snapshot)
    _format_flags(snapshot)

    check = command("check", "compare the live server with its baseline")
    check.add_argument("name", nargs="?", metavar="NAME", help="one server (default: all)")
    base = check.add_mutually_exclusive_group()
    base.add_argument("--base", metavar="REF", help="judge as a pull request to this (default: the default branch)")
    base.add_argument("--no-base", action="store_true", help="compare with the baseline on disk, on any branch")
    check.add_argument("--no-calls", action="store_true", help="skip the listed and the generated calls")
    check.add_argument("--no-package", action="store_true", help="skip packing and installing the package")
    check.add_argument("--no-revisions", action="store_true", help="skip other revisions and kinds of client")
    check.add_argument("--no-run-base", action="store_true", help="skip building and running the base")
    check.add_argument("--no-generated-calls", action="store_true", help="skip the made-up calls on sealed servers")
    _server_flags(check)
    _verdict_flags(check)

    diff = command("diff", "compare two files, or two git revisions")
    diff.add_argument("old", metavar="OLD")
    diff.add_argument("new", metavar="NEW")
    diff.add_argument("--run", action="store_true", help="build and run two revisions, which need no baseline")
    diff.add_argument("--server", dest="name", metavar="NAME", help="with --run: one server (default: all)")
    _server_flags(diff)
    _verdict_flags(diff)

    accept = command("accept", "record intended breaks, and refresh the baseline")
    accept.add_argument("ids", nargs="*", metavar="ID", help="the changes to accept (default: all that fail)")
    accept.add_argument("--reason", required=True, metavar="TEXT", help="why they are intended")
    accept.add_argument("--base", metavar="REF", help="default: the repository's default branch")
    accept.add_argument("--server", dest="name", metavar="NAME", help="one server (default: all)")
    _server_flags(accept)
    _verdict_flags(accept)

    explain = command("explain", "list the rules, or explain one")
    explain.add_argument("rule", nargs="?", metavar="RULE")
    _format_flags(explain)

    preserve.add_arguments(command("preserve", "test whether a client keeps JSON Schema 2020-12 keywords"))
    return parser


def _root_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--root", type=Path, default=Path(), metavar="DIR", help="the project's folder (default: .)")


def _server_flags(parser: argparse.ArgumentParser) -> None:
    _root_flag(parser)
    parser.add_argument("--command", metavar="CMD", help="start the server with this, in place of the config's")
    parser.add_argument("--url", help="connect to this address; with --command, wait for it")
    parser.add_argument("--env", action="append", default=[], metavar="K=V", help="a variable for the server")
    parser.add_argument("--header", action="append", default=[], metavar="'K: V'", help="an HTTP header")
    parser.add_argument("--timeout", metavar="SECONDS", help="time to start and list everything (default: 30)")
    parser.add_argument("--no-setup", action="store_true", help="install and build nothing")


def _verdict_flags(parser: argparse.ArgumentParser) -> None:
    levels = ("breaking", "non-breaking", "patch", "never")
    parser.add_argument("--fail-on", choices=levels, help="the mildest change that fails (default: breaking)")
    _format_flags(parser)


def _format_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--format", choices=FORMATS, default="text", help="default: text")
    parser.add_argument("--json", dest="format", action="store_const", const="json", help="the same as --format json")
