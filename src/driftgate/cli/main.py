"""Running a command, and turning whatever stops it into a message and an exit code."""

import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from driftgate.cli.arguments import build_parser
from driftgate.errors import EvolutionError, unexpected
from driftgate.process import exit_now, prepare_process

_INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    parser = build_parser()
    args = parser.parse_args(arguments)
    if args.subcommand is None:
        parser.print_help(sys.stderr)
        return 2
    try:
        # Each command imports only what it needs.
        code: int = import_module(f"driftgate.cli.{args.subcommand}").run(args)
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        return _INTERRUPTED
    except BrokenPipeError:
        return 2
    except Exception as error:
        if os.environ.get("DRIFTGATE_DEBUG"):
            raise
        from driftgate.cli.console import print_failure

        return print_failure(error if isinstance(error, EvolutionError) else unexpected(error), args)
    return code


def run() -> NoReturn:
    prepare_process()
    exit_now(main())
