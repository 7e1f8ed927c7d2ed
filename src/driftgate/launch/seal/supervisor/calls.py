"""A system call that waits for its verdict, and the thread that made it."""

import contextlib
import ctypes
import errno
import fcntl
import os
import struct

_RECEIVE, _SEND, _IS_STILL_WAITING, _ADD_DESCRIPTOR = 0xC0502100, 0xC0182101, 0x40082102, 0x40182103
_NOTICE = struct.Struct("QIIiIQ6Q")
_CONTINUE = 1
_AS_THE_RESULT = 2
_PATH_BYTES = 4096
WORKING_DIRECTORY = -100


class Refused(Exception):
    """The call must fail with this error. `what` is what it tried to reach."""

    def __init__(self, what: str, error: int = errno.EACCES) -> None:
        self.what = what
        self.error = error


class Call:
    def __init__(self, listener: int, names: dict[int, str]) -> None:
        """Takes the next waiting call. Raises OSError if its thread has gone meanwhile."""
        notice = bytearray(_NOTICE.size)
        fcntl.ioctl(listener, _RECEIVE, notice)
        key, thread, _, number, _, _, *arguments = _NOTICE.unpack(notice)
        self.name = names[number]
        self.thread: int = thread
        self.arguments: list[int] = arguments
        self._key = key
        self._listener = listener
        self._memory: int | None = None

    def integer(self, index: int) -> int:
        """An argument that is a C `int`. The rest of its register can hold anything."""
        return ctypes.c_int(self.arguments[index]).value

    def read(self, pointer: int, size: int) -> bytes:
        return os.pread(self._open_memory(), size, pointer)

    def write(self, pointer: int, data: bytes) -> None:
        os.pwrite(self._open_memory(), data, pointer)

    def path(self, index: int) -> str:
        pointer = self.arguments[index]
        return os.fsdecode(self.read(pointer, _PATH_BYTES).partition(b"\0")[0]) if pointer else ""

    def link_to(self, descriptor: int) -> str:
        """A path by which we reach what the thread has open."""
        return f"/proc/{self.thread}/" + ("cwd" if descriptor == WORKING_DIRECTORY else f"fd/{descriptor}")

    def real_path(self, path: str, start: int = WORKING_DIRECTORY, *, follows_link: bool = True) -> str:
        """The file that the thread means by this path."""
        for own_folder in ("/proc/self/", "/proc/thread-self/"):
            if path.startswith(own_folder):
                path = f"/proc/{self.thread}/{path.removeprefix(own_folder)}"
        whole = os.path.join(self.link_to(start), path)
        folder, name = os.path.split(whole)
        if follows_link or name == "..":
            return os.path.realpath(whole)
        return os.path.join(os.path.realpath(folder), name)

    def return_file(self, path: str) -> None:
        """End the call as if it had opened this file."""
        with open(path, "rb") as file:
            request = struct.pack("QIIII", self._key, _AS_THE_RESULT, file.fileno(), 0, 0)
            fcntl.ioctl(self._listener, _ADD_DESCRIPTOR, request)

    def finish(self, error: int) -> None:
        """Fail the call with this error, or with none, let the kernel carry it out."""
        if self._memory is not None:
            os.close(self._memory)
        with contextlib.suppress(OSError):  # The thread has gone, or has its result already.
            fcntl.ioctl(self._listener, _SEND, struct.pack("QqiI", self._key, 0, -error, 0 if error else _CONTINUE))

    def _open_memory(self) -> int:
        if self._memory is None:
            self._memory = os.open(f"/proc/{self.thread}/mem", os.O_RDWR)
            # Otherwise the thread's number could be another process's by now.
            fcntl.ioctl(self._listener, _IS_STILL_WAITING, struct.pack("Q", self._key))
        return self._memory
