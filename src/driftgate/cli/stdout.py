"""Telling a stdout that is full or closed from any other fault. A report that nobody got is "could not check"."""

from typing import TextIO


class StdoutFailed(BaseException):
    """Not an `Exception`, since whatever catches those would try to print a report about it."""

    def __init__(self, reason: str, *, has_reader_left: bool = False) -> None:
        super().__init__(reason)
        self.has_reader_left = has_reader_left  # as `head` does, which needs no message


class CheckedStdout:
    def __init__(self, stream: TextIO | None) -> None:
        """Python has no stream for a stdout that was closed before it started."""
        self._stream = stream

    def write(self, text: str) -> int:
        """It flushes at once, so that a fault cannot hide in the buffer until the exit code is settled."""
        if self._stream is None or self._stream.closed:
            raise StdoutFailed("it is closed")
        try:
            self._stream.write(text)
            self._stream.flush()
        except OSError as error:
            reason = (error.strerror or "the system refused").lower()
            raise StdoutFailed(reason, has_reader_left=isinstance(error, BrokenPipeError)) from None
        return len(text)

    def flush(self) -> None:
        """Nothing is ever left to flush."""

    def isatty(self) -> bool:
        return self._stream is not None and not self._stream.closed and self._stream.isatty()
