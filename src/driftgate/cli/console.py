"""What the commands print: reports on stdout; errors, warnings and progress on stderr."""

import argparse
import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count

from driftgate.errors import EvolutionError
from driftgate.policy.verdict import Verdict
from driftgate.report.formats import render
from driftgate.report.terminal import error_lines
from driftgate.text import visible

_PROGRESS_SECONDS = 1.0


def print_verdict(verdict: Verdict, args: argparse.Namespace) -> int:
    format_name = getattr(args, "format", "text")
    if format_name != "json":
        print_errors({None: verdict.error} | {result.server: result.error for result in verdict.results})
    is_all_errors = all(result.error for result in verdict.results)
    # Like mcpdrift itself, its format prints nothing that could be read as a result when a server fails.
    is_silent = verdict.errors and (format_name == "mcpdrift" or (is_all_errors and format_name == "text"))
    if not is_silent:
        colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        sys.stdout.write(render(verdict, format_name, colour=colour))
    return verdict.exit_code


def print_failure(error: EvolutionError, args: argparse.Namespace) -> int:
    return print_verdict(Verdict([], error=error), args)


def print_errors(errors: dict[str | None, EvolutionError | None]) -> None:
    has_several = len(errors.keys() - {None}) > 1
    for server, error in errors.items():
        if error:
            print(*error_lines(error, server if has_several else None), sep="\n", file=sys.stderr)


def warn(message: str) -> None:
    print(f"warning: {visible(message)}", file=sys.stderr)


@contextmanager
def progress() -> Iterator[Callable[[str], None] | None]:
    """On a terminal, one line that shows the latest step and the seconds so far, once the wait is noticeable."""
    if not sys.stderr.isatty() or os.environ.get("TERM") == "dumb":
        yield None
        return
    steps = [""]
    done = threading.Event()

    def draw() -> None:
        width = 0
        for ticks in count(1):
            if done.wait(_PROGRESS_SECONDS):
                break
            line = f"{visible(steps[-1])[:60]}… {ticks * _PROGRESS_SECONDS:.0f} s"
            print(f"\r{line:{width}}", end="", file=sys.stderr, flush=True)
            width = max(width, len(line))
        if width:
            print(f"\r{'':{width}}\r", end="", file=sys.stderr, flush=True)

    painter = threading.Thread(target=draw, daemon=True)
    painter.start()
    try:
        yield steps.append
    finally:
        done.set()
        painter.join()
