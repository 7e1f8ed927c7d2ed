"""Starting and ending our own process, for the command line and the action alike."""

import gc
import io
import os
import signal
import sys
from contextlib import suppress
from typing import NoReturn


def prepare_process() -> None:
    # Nearly all that we allocate is parsed JSON and modules, which collections would only traverse in vain.
    gc.set_threshold(100_000)
    # As an interrupt, a request to stop unwinds the stack, which stops the servers and settles the status.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # `nohup` ignores it
        signal.signal(signal.SIGHUP, signal.default_int_handler)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")


def exit_now(code: int) -> NoReturn:
    """Skip the interpreter's teardown: with the MCP SDK loaded, it is a noticeable part of a check."""
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, AttributeError):  # a stream that was closed from the start is `None`
            stream.flush()
    os._exit(code)
