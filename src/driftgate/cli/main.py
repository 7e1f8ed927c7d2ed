"""Running a command, and turning whatever stops it into a message and an exit code."""

import argparse
import os
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout, suppress
from importlib import import_module
from typing import NoReturn

from driftgate.cli.arguments import build_parser
from driftgate.cli.stdout import CheckedStdout, StdoutFailed
from driftgate.errors import EvolutionError, unexpected
from driftgate.process import exit_now, prepare_process

_COULD_NOT_CHECK = 2
_INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    try:
        with redirect_stdout(CheckedStdout(sys.stdout)):
            return _parse_and_run(arguments)
    except KeyboardInterrupt:
        _complain("Interrupted.")
        return _INTERRUPTED
    except StdoutFailed as failure:
        if not failure.has_reader_left:
            _complain(f"error: The report could not be written to stdout: {failure}.")
            _complain("  fix: Check where stdout goes, and the free space there.")
        return _COULD_NOT_CHECK
    except OSError:  # Only writing the error itself can end here, so stderr is of no use either.
        if os.environ.get("DRIFTGATE_DEBUG"):
            raise
        return _COULD_NOT_CHECK


def run() -> NoReturn:
    prepare_process()
    _leave_own_environment()
    if os.environ.get("DRIFTGATE_DEBUG") or os.environ.get("RUNNER_DEBUG"):
        from driftgate.launch.debug_log import show_debug_log

        show_debug_log(os.environ)
    exit_now(main())


def _leave_own_environment() -> None:
    """`uvx` and pre-commit put driftgate's environment first on the PATH. A server's `python` must be the user's."""
    is_activated = os.environ.get("VIRTUAL_ENV") == sys.prefix
    is_from_uvx = "UV" in os.environ and not is_activated
    is_from_pre_commit = os.path.basename(sys.prefix).startswith("py_env-")
    first, _, others = os.environ.get("PATH", "").partition(os.pathsep)
    if (is_from_uvx or is_from_pre_commit) and first == os.path.dirname(sys.executable):
        os.environ["PATH"] = others
        if is_activated:
            del os.environ["VIRTUAL_ENV"]


def _parse_and_run(arguments: Sequence[str] | None) -> int:
    parser = build_parser()
    args = parser.parse_args(arguments)
    if args.subcommand is None:
        parser.print_help(sys.stderr)
        return _COULD_NOT_CHECK
    try:
        return _run_command(args)
    except Exception as error:
        if os.environ.get("DRIFTGATE_DEBUG"):
            raise
        from driftgate.cli.console import print_failure

        return print_failure(error if isinstance(error, EvolutionError) else unexpected(error), args)


def _run_command(args: argparse.Namespace) -> int:
    # Each command imports only what it needs.
    command = import_module(f"driftgate.cli.{args.subcommand}")
    return int(command.run(args))


def _complain(line: str) -> None:
    with suppress(OSError):
        print(line, file=sys.stderr)
