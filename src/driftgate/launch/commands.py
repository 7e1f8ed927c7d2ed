"""Running a program to its end, as the server's user."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from driftgate.errors import EvolutionError
from driftgate.launch.prepare import Launch
from driftgate.launch.process import Children


@dataclass(frozen=True)
class Finished:
    status: int | None  # `None` if it was stopped at the time limit
    output: str = field(repr=False)  # stdout and stderr as they were written, for parsing: it may hold secrets
    log: str  # the end of that, redacted, for showing


def run_command(argv: Sequence[str], launch: Launch, children: Children, seconds: float) -> Finished:
    try:
        child = children.start(argv, launch)
    except EvolutionError as error:
        raise launch.redactor.error(error) from None
    child.close_input()
    status = None
    if child.exited.wait(seconds):
        status = child.status
    output = child.final_log()
    return Finished(status, output, launch.redactor.log(output))
