"""Keeping other people's programs off the network, once they are installed."""

import ctypes
import os
import subprocess
from contextlib import contextmanager

_NEW_NETWORK_NAMESPACE = 0x40000000


@contextmanager
def loopback_only():
    """As `unshare -n`, for this thread and all that it starts. Needs root."""
    libc = ctypes.CDLL(None, use_errno=True)
    with open("/proc/thread-self/ns/net") as outside:
        if libc.unshare(_NEW_NETWORK_NAMESPACE):
            raise OSError(f"No network namespace could be made: {os.strerror(ctypes.get_errno())}")
        try:
            subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
            yield
        finally:
            libc.setns(outside.fileno(), _NEW_NETWORK_NAMESPACE)
