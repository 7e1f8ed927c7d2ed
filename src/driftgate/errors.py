"""The one error that driftgate raises on purpose."""

from typing import Any

from driftgate.text import say, shorten


class EvolutionError(Exception):
    """A check could not be made. The message names the cause, and the suggestion the fix.

    `path` is the file or place at fault, and `log` the end of a failed process's output.
    """

    def __init__(
        self, code: str, message: str, *, path: str | None = None, suggestion: str | None = None, log: str = ""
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


def unexpected(error: BaseException) -> EvolutionError:
    """A defect of ours still ends as "could not check", never as a pass or a traceback."""
    message = say("driftgate failed unexpectedly: {}", shorten(f"{type(error).__name__}: {error}", 300))
    suggestion = say("This is a bug. Run again with {} for a traceback, and report it.", "DRIFTGATE_DEBUG=1")
    return EvolutionError("INTERNAL_ERROR", message, suggestion=suggestion)
