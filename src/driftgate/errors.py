"""The one error that driftgate raises on purpose."""

from collections.abc import Callable
from typing import Any, Literal

from driftgate.text import say, shorten

# Scripts read these from the JSON report, so a code keeps its meaning.
# fmt: off
ErrorCode = Literal[
    # What driftgate was asked to do.
    "USAGE", "INVALID_ARGUMENT", "INVALID_TOOL", "UNKNOWN_CHANGE", "UNKNOWN_RULE", "INTERRUPTED", "INTERNAL_ERROR",
    # Files.
    "FILE_READ_ERROR", "FILE_WRITE_ERROR", "JSON_PARSE_ERROR", "YAML_PARSE_ERROR", "LIMIT_EXCEEDED", "INVALID_FORMAT",
    "UNSUPPORTED_FORMAT", "INVALID_ACCEPTANCE", "NO_BASELINE", "GIT_ERROR", "UNTRACKED_FILE",
    # The config.
    "INVALID_CONFIG", "INVALID_SERVER_NAME", "NO_SERVER", "UNSET_VARIABLE", "FORBIDDEN_VARIABLE",
    # Starting a server.
    "SETUP_FAILED", "COMMAND_NOT_FOUND", "LAUNCH_FAILED", "ADDRESS_IN_USE", "SANDBOX_ERROR",
    # Speaking to it.
    "SERVER_EXITED", "SERVER_ERROR", "TIMEOUT", "PROTOCOL_ERROR", "CONNECTION_FAILED", "HTTP_ERROR", "UNAUTHORIZED",
    "NO_TOOLS", "UNSTABLE_LISTING", "CLIENT_FAILED",
    # Its package.
    "PACKAGE_NOT_CHECKED", "PACKER_NOT_FOUND", "REGISTRY_UNREACHABLE",
    # The action.
    "NOT_IN_ACTIONS", "INVALID_ENVIRONMENT", "INVALID_EVENT", "UNSAFE_EVENT", "GITHUB_ERROR", "STALE_RUN", "STALE_DATA",
]
# fmt: on


class EvolutionError(Exception):
    """A check could not be made. The message names the cause, and the suggestion the fix.

    `path` is the file or place at fault, and `log` the end of a failed process's output.
    """

    server_lives_on = False  # it closed its stdout, and did not exit

    def __init__(
        self, code: ErrorCode, message: str, *, path: str | None = None, suggestion: str | None = None, log: str = ""
    ) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message
        self.path = path
        self.suggestion = suggestion
        self.log = log

    def __str__(self) -> str:
        return f"{self.message} {self.suggestion}" if self.suggestion else str(self.message)

    def to_dict(self) -> dict[str, Any]:
        fields = {"code": self.code, "message": self.message, "path": self.path, "suggestion": self.suggestion}
        return fields | ({"log": self.log} if self.log else {})


class PassedOver:
    """A block that the run can do without. An `EvolutionError` ends the block, and only the debug log tells of it."""

    def __init__(self, what: str, redact: Callable[[EvolutionError], EvolutionError] = lambda error: error) -> None:
        self._what = what
        self._redact = redact

    def __enter__(self) -> None:
        pass

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> bool:
        if not isinstance(error, EvolutionError):
            return False
        import logging

        error = self._redact(error)
        logging.getLogger("driftgate").debug("Going on without %s: %s %s", self._what, error.message, error.log)
        return True


def unexpected(error: BaseException) -> EvolutionError:
    """A defect of ours still ends as "could not check", never as a pass or a traceback."""
    message = say("driftgate failed unexpectedly: {}", shorten(f"{type(error).__name__}: {error}", 300))
    suggestion = say("This is a bug. Run again with {} for a traceback, and report it.", "DRIFTGATE_DEBUG=1")
    return EvolutionError("INTERNAL_ERROR", message, suggestion=suggestion)
