"""What a comment template gets about the servers that could not be checked."""

from typing import NamedTuple

from driftgate.errors import EvolutionError
from driftgate.policy.verdict import Verdict
from driftgate.report.comment import Values
from driftgate.report.escaping import block, prose
from driftgate.report.words import names_or_count
from driftgate.text import shorten

_MAX_ERRORS = 10
_LOG_CHARACTERS = 12_000  # shared by all the errors
_LOG_END_LINES = 6
_LOG_END_WIDTH = 200


class _Failure(NamedTuple):
    error: EvolutionError
    servers: list[str]  # only where the report covers several


def error_values(verdict: Verdict) -> Values:
    failures = _failures(verdict)
    listed = failures[:_MAX_ERRORS]
    return {
        "errors": [_error(failure, _LOG_CHARACTERS // len(listed)) for failure in listed],
        "errors_left_out": len(failures) - len(listed),
    }


def _failures(verdict: Verdict) -> list[_Failure]:
    """Servers that failed in the same way share one."""
    failures: dict[str, _Failure] = {}
    if verdict.error:
        failures[str(verdict.error)] = _Failure(verdict.error, [])
    for result in verdict.results:
        if result.error:
            failure = failures.setdefault(str(result.error) + result.error.log, _Failure(result.error, []))
            if len(verdict.results) > 1:
                failure.servers.append(result.server)
    return list(failures.values())


def _error(failure: _Failure, log_characters: int) -> Values:
    error = failure.error
    log = error.log[-log_characters:]
    last_lines = [shorten(line, _LOG_END_WIDTH) for line in log.splitlines()[-_LOG_END_LINES:]]
    return {
        "server": prose(names_or_count(failure.servers, "server")),
        "message": prose(error.message),
        "fix": prose(error.suggestion),
        "log": block(log) if log else "",
        "log_end": block("\n".join(last_lines)) if log else "",
    }
